"""Python's, NumPy's and pandas' times as the API's."""

import datetime
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import InvalidArgument

Date = str | datetime.date | np.datetime64
# Years from the valuation date, or a date.
Time = float | Date
# Values by time: a dict, a Series or pairs.
Points = Mapping[Any, float] | Iterable[tuple[Time, float]]


def date_text(date: Date) -> str:
    """Midnight with no time zone is a plain date, since pandas holds dates that way."""
    if isinstance(date, np.datetime64):
        date = date.astype("datetime64[us]").item()
    if isinstance(date, str):
        if date == "now":
            return datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
        return datetime.date.today().isoformat() if date == "today" else date
    if not isinstance(date, datetime.date) or date != date:
        raise InvalidArgument(f"{date!r} is not a date")
    if isinstance(date, datetime.datetime) and date.tzinfo is None:
        if date.time() != datetime.time():
            raise InvalidArgument(f"{date} has a time of day, so it needs a time zone")
        return date.date().isoformat()
    return date.isoformat()


def time_fields(time: Any) -> dict[str, Any]:
    """Returns the fields of a Time message."""
    # A bool and a timedelta64 count as numbers, which here would be taken for years.
    if isinstance(time, (float, int, numbers.Real)) and type(time) not in (bool, np.timedelta64):
        return {"years": float(time)}
    if isinstance(time, str):
        time = time.strip()
        # A column that mixes years and dates comes from read_csv as text.
        if re.fullmatch(r"\d*\.?\d+", time):
            return {"years": float(time)}
    return {"date": date_text(time)}


def time_list_fields(times: Any) -> list[dict[str, Any]]:
    """`times` is None, one time, several, or text with spaces, commas or the like between them."""
    if isinstance(times, str):
        times = re.findall(r"[^\s,;|]+", times)
    elif not isinstance(times, Iterable):
        times = [] if times is None else [times]
    return [time_fields(time) for time in times]


def point_fields(name: str, points: Any, time_field: str, value_field: str) -> list[dict[str, Any]]:
    if points is None:
        return []
    pairs = points.items() if hasattr(points, "items") else points
    try:
        values = [(time, float(value)) for time, value in pairs]
    except (TypeError, ValueError):
        raise InvalidArgument(f"{name}: give values by time, as a dict, Series or pairs") from None
    return [{time_field: time_fields(time), value_field: value} for time, value in values]
