"""Python's, NumPy's and pandas' times as the API's."""

import contextlib
import dataclasses
import datetime
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._errors import InvalidArgument
from .cells import Cells
from .columns import name_columns, table_items, usual_names
from .dates import choose_date_order, day_part, is_iso_day, parse_date
from .numbers import amount, decimal_mark, number
from .tables import heading_key

Date = str | datetime.date | np.datetime64
# Years from the valuation date, a tenor such as "3M", or a date.
Time = float | Date
# Values by time: a dict, a Series, pairs, a DataFrame with a column of each, or "TIME:VALUE ...".
Points = Mapping[Any, float] | Iterable[tuple[Time, float]]

# No contract runs this long, and a spreadsheet's count of days since 1900 is far above it.
_MOST_YEARS = 1000
# A number this large is a date, such as 20271217.
_LEAST_DATE = 1e7
_TENOR = re.compile(
    r"(\d+\.?\d*) ?(?:([dwmy])|(dy|day|wk|week|mo|month|yr|year)s?)|on|o/n", re.IGNORECASE
)
# So many years make so many of each unit.
_UNITS = {"d": (1, 365), "w": (7, 365), "m": (1, 12), "y": (1, 1)}


@dataclasses.dataclass(frozen=True)
class Notation:
    """How a table writes its values, as far as that is known."""

    # "." or ",".
    mark: str | None = None
    # "dmy" or "mdy".
    date_order: str | None = None


def date_text(date: Any, order: str | None = None) -> str:
    """Midnight with no time zone is a plain date, since pandas holds dates that way."""
    if isinstance(date, np.datetime64):
        date = date.astype("datetime64[us]").item()
    # read_csv takes 20271217 for a number.
    if isinstance(date, numbers.Real) and re.fullmatch(r"\d{8}(\.0)?", str(date)):
        date = str(date)[:8]
    if isinstance(date, str):
        return parse_date(date, order)
    if not isinstance(date, datetime.date) or date != date:
        raise InvalidArgument(f"{date!r} is not a date")
    if isinstance(date, datetime.datetime) and date.tzinfo is None:
        if date.time() != datetime.time():
            raise InvalidArgument(f"{date} has a time of day, so it needs a time zone")
        return date.date().isoformat()
    return date.isoformat()


def without_clock(time: Any) -> Any:
    """Returns the day of a time, as it is written."""
    if isinstance(time, np.datetime64):
        return time.astype("datetime64[D]")
    if isinstance(time, datetime.datetime):
        return time.date()
    return day_part(time) if isinstance(time, str) else time


def time_fields(time: Any, notation: Notation = Notation()) -> dict[str, Any]:
    """Returns the fields of a Time message."""
    if isinstance(time, str) and is_iso_day(time):
        return {"date": time}
    years = None
    # A bool and a timedelta64 count as numbers, which here would be taken for years.
    if isinstance(time, (float, int, numbers.Real)) and type(time) not in (bool, np.timedelta64):
        years = float(time)
    elif isinstance(time, str):
        time = time.strip()
        if tenor := _TENOR.fullmatch(time):
            whole_years, count = _UNITS[(tenor[2] or tenor[3] or "d")[0].lower()]
            return {"years": float(tenor[1] or 1) * whole_years / count}
        # A column that mixes years and dates comes from read_csv as text.
        if re.fullmatch(r"[-+]?\d*[.,]?\d+\.?([eE][-+]?\d+)?", time):
            years = amount(time, notation.mark)
    if years is None or re.fullmatch(r"\d{8}(\.0)?", str(time)):
        return {"date": date_text(time, notation.date_order)}
    if years > _MOST_YEARS:
        raise InvalidArgument(
            f"{time!r} is too many years; if it is a date, write it as YYYY-MM-DD"
        )
    return {"years": years}


def _split_times(text: str, notation: Notation) -> list[str]:
    times = []
    for part in re.split("[;|]", text):
        # "17 Dec 2027" and "2027-12-17 00:00:00" are one time each, but "1 2 3" is three.
        if re.search("[A-Za-z:]", part):
            with contextlib.suppress(InvalidArgument):
                times.append(parse_date(part, notation.date_order))
                continue
        times += re.findall(
            r"\d+,\d+(?![^\s,])|[^\s,]+" if notation.mark == "," else r"[^\s,]+", part
        )
    return times


def time_list_fields(times: Any, notation: Notation = Notation()) -> list[dict[str, Any]]:
    """`times` is None, one time, several, or text with spaces, commas or the like between them."""
    if isinstance(times, str):
        times = _split_times(times, notation)
    elif not isinstance(times, Iterable):
        times = [] if times is None else [times]
    return [time_fields(time, notation) for time in times]


def _unit_of(heading: Any) -> str | None:
    key = heading_key(heading)
    if "days" in key or key == "dte":
        return "d"
    return "w" if "week" in key else "m" if "month" in key else None


def _in_years(time: Any, unit: str | None, mark: str | None) -> Any:
    """A number counts days, weeks or months if its heading says so, as "DTE" does."""
    if unit:
        with contextlib.suppress(InvalidArgument):
            if (units := amount(time, mark)) < _LEAST_DATE:
                return units * _UNITS[unit][0] / _UNITS[unit][1]
    return time


def read_times(cells: Cells, name: str, notation: Notation) -> list[Any]:
    """Returns the fields of a Time message for each cell of a column, as Cells.read does."""
    unit = _unit_of(cells.headings.get(name))
    return cells.read(
        name, lambda cell: time_fields(_in_years(cell, unit, notation.mark), notation)
    )


def _frame_pairs(name: str, frame: Any) -> Iterable[tuple[Any, Any]]:
    kind, ours = ("dividends", ["ex_date", "amount" if name == "dividends" else "fraction"])
    if name.endswith("_curve"):
        kind, ours = ("curves", ["time", name.removesuffix("_curve")])
    table = name_columns(table_items(frame), kind)
    if len(set(table.cells.get("market", ()))) > 1:
        raise InvalidArgument("it has several underlyings; give each its own")
    if not table.cells.keys() >= set(ours):
        # The index of a lone column is listed last, and holds the times.
        found = list(table.cells)[:: 1 if len(frame.columns) > 1 else -1]
        is_another = (one != own and one in usual_names(kind) for one, own in zip(found, ours))
        if len(found) != 2 or any(is_another):
            raise InvalidArgument(f"it has {list(table.headings.values())}, but needs {ours}")
        ours = found
    cells = Cells(table, ours)
    mark = decimal_mark(None, cells.all_of(*ours))
    values = cells.figures(ours[1], amount if name == "dividends" else number, mark)
    cells.check()
    unit = _unit_of(cells.headings[ours[0]])
    return zip([_in_years(time, unit, mark) for time in cells.raw(ours[0])], values)


def point_fields(
    name: str, points: Any, time_field: str, value_field: str, in_days: bool
) -> list[dict[str, Any]]:
    """With `in_days`, a time of day is dropped, as the histories of dividends need."""
    if points is None:
        return []
    # A Series that was cut from a table keeps its headings, and with them its units.
    if hasattr(points, "iloc") and points.ndim == 1 and points.name and points.index.name:
        points = points.to_frame()
    try:
        if isinstance(points, str):
            points = [item.rsplit(":", 1) for item in re.findall(r"[^\s,;|]+", points)]
        elif hasattr(points, "columns"):
            points = _frame_pairs(name, points)
        pairs = list(points.items() if hasattr(points, "items") else points)
        times = [without_clock(time) if in_days else time for time, _ in pairs]
        values = [value for _, value in pairs]
        notation = Notation(decimal_mark(None, values), choose_date_order(None, times))
        parse = amount if value_field == "amount" else number
        return [
            {time_field: time_fields(time, notation), value_field: parse(value, notation.mark)}
            for time, value in zip(times, values)
        ]
    except InvalidArgument as error:
        raise InvalidArgument(f"{name}: {error}") from None
    except (TypeError, ValueError):
        raise InvalidArgument(f"{name}: give values by time, as a dict, Series or pairs") from None


def dividend_fields(name: str, dividends: Any, date: str | None, in_days: bool) -> list[Any]:
    """Refuses a history from pandas, which would price the stock as if it paid none."""
    size = "amount" if name == "dividends" else "fraction"
    fields = point_fields(name, dividends, "ex_time", size, in_days)
    ex_dates = [dividend["ex_time"].get("date") for dividend in fields]
    if date and ex_dates and hasattr(dividends, "iloc") and all(d and d < date for d in ex_dates):
        raise InvalidArgument(
            f"{name}: every date is before the valuation date, {date}; list what is to come"
        )
    return fields
