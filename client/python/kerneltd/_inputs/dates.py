"""Dates as people and spreadsheets write them. The tests hold ktd to the same table of cases."""

import contextlib
import datetime
import functools
import re
from collections.abc import Iterable
from typing import Any

from .._errors import InvalidArgument

_ADVICE = "write YYYY-MM-DD, or for a table pass date_order='dmy' or 'mdy'"
_MONTHS = (
    "january february march april may june july august september october november december".split()
)
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
# As in POSIX, 69 is 1969 and 68 is 2068.
_FIRST_SHORT_YEAR = 69
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_CLOCK = re.compile(
    r"[t, ]*(\d\d?)(:[0-5]\d)(:[0-5]\d(?:\.\d+)?)? *([ap]m)? *"
    r"(?:(z|utc|gmt)|([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?)?"
)


def _place_among(names: list[str], word: str) -> int:
    """Returns the place from 1 of the name that `word` spells or shortens, or 0."""
    return next((i + 1 for i, name in enumerate(names) if word[2:] and name.startswith(word)), 0)


def _words(text: str) -> list[str]:
    if not re.fullmatch(r"[0-9a-z /.,'-]*", text.lower()):
        return []
    words: list[str] = re.findall(r"\d+|[a-z]+", text.lower())
    if words and _place_among(_WEEKDAYS, words[0]):
        del words[0]
    packed = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", " ".join(words))
    return list(packed.groups()) if packed else words


def _iso(year: str, month: str, day: str) -> str | None:
    month = str(_place_among(_MONTHS, month) or month)
    if not re.fullmatch(r"(\d\d){1,2} \d\d? \d\d?", f"{year} {month} {day}"):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < _FIRST_SHORT_YEAR else 1900
    try:
        return datetime.date(century + int(year), int(month), int(day)).isoformat()
    except ValueError:
        return None


def is_iso_day(text: str) -> bool:
    """Whether `text` is a date as the API writes it, which needs no more reading."""
    try:
        return bool(_ISO_DAY.fullmatch(text) and datetime.date.fromisoformat(text))
    except ValueError:
        return False


@functools.lru_cache(4096)
def _orders(text: str) -> tuple[str, str, str | None, str | None, str | None]:
    """Returns the first two words, and the date if the year, the day or the month comes first.

    Each of a table's dates is asked about several times, while its order is being settled.
    """
    first, second, third = words if len(words := _words(text)) == 3 else ("", "", "")
    return (
        first, second,
        _iso(first, second, third), _iso(third, second, first), _iso(third, first, second),
    )


def _day(text: str, order: str | None) -> str:
    if is_iso_day(text):
        return text
    first, second, year_first, day_first, month_first = _orders(text)
    date = day_first or month_first
    if len(first) == 4 and first.isdigit():
        date = year_first
    elif (first + second).isdigit():
        # No country writes the month first with points between.
        if order or "." in text:
            date = month_first if order == "mdy" else day_first
        elif date and year_first:
            raise InvalidArgument(f"{text!r} is ambiguous: any part may be the year; {_ADVICE}")
        elif day_first and month_first and day_first != month_first:
            raise InvalidArgument(
                f"{text!r} is ambiguous: the day or the month may come first; {_ADVICE}"
            )
    if date is None:
        raise InvalidArgument(
            f"{text!r} is not a date such as 2027-12-17, or a timestamp with a time zone"
        )
    return date


def day_part(text: str) -> str:
    """Returns `text` without any time of day and zone."""
    return text.partition(":")[0].rstrip("0123456789").rstrip("Tt, ") if ":" in text else text


def parse_date(text: str, order: str | None = None) -> str:
    """Returns 2027-12-17, or an RFC 3339 timestamp. Midnight with no zone is a plain date."""
    text = text.strip()
    if text.lower() == "today":
        return datetime.date.today().isoformat()
    if text.lower() == "now":
        return datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
    day = _day(day_part(text) or text, order)
    if ":" not in text:
        return day
    clock = _CLOCK.fullmatch(text.removeprefix(day_part(text)).lower())
    if clock and int(clock[1]) <= (12 if clock[4] else 23):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
        time = f"{hour:02}{clock[2]}{clock[3] or ':00'}"
        if clock[5] or clock[6]:
            return f"{day}T{time}" + ("Z" if clock[5] else f"{clock[6]}:{clock[7] or '00'}")
        if not time.strip("0:."):
            return day
    raise InvalidArgument(
        f"{text!r} is not a timestamp with a time zone, such as 2027-12-17T16:00-05:00"
    )


def readings(text: str) -> dict[str | None, str]:
    """Returns the date that `text` is in each order, or in none, that makes it one."""
    dates: dict[str | None, str] = {}
    for order in (None, "dmy", "mdy"):
        with contextlib.suppress(InvalidArgument):
            dates[order] = _day(day_part(text), order)
    return dates


def choose_date_order(date_order: str | None, cells: Iterable[Any]) -> str | None:
    """Returns `date_order`, or else the order that `cells` prove, as 12/17/2027 does, or None."""
    if date_order not in (None, "dmy", "mdy"):
        raise InvalidArgument(f"date_order: {date_order!r} is not 'dmy' or 'mdy'")
    if date_order:
        return date_order
    texts = " ".join({cell for cell in cells if isinstance(cell, str)})
    shown: set[str | None] = set()
    for text in set(re.findall(r"(?<![^ ,;|])\d\d?[/-]\d\d?[/-]\d+", texts)):
        if None in (dates := readings(text)) and len(dates) == 2:
            shown |= dates.keys() - {None}
    return shown.pop() if len(shown) == 1 else None
