"""Describes what to train. The server judges the values."""

import dataclasses
import json
import numbers
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._api import Message, enum_value, new
from ._connection import FilePath
from ._errors import InvalidArgument
from ._inputs.json_text import parse_json
from ._inputs.tables import floats, is_table, series_labels
from ._inputs.times import (
    Date,
    Points,
    Time,
    date_text,
    dividend_fields,
    point_fields,
    time_fields,
    time_list_fields,
)
from ._smile import Heston, HestonLike, Jumps, JumpsLike, smile_fields


@dataclasses.dataclass(frozen=True)
class Problem:
    """What `option` and `recorded` return, for Client.train and Client.submit."""

    _request: Message = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True)
class Solver:
    """The API's SolverOptions. What is left out keeps its default, or the request file's value."""

    # "lattice_td", "online_td", "least_squares_td", "expected_td" or "kbrl".
    method: str | None = None
    tolerance: float | None = None
    samples: int | None = None
    time_limit_seconds: float | None = None
    seed: int | None = None
    # "gaussian", "laplace" or "multiquadric".
    kernel: str | None = None
    # "paths" or "region".
    sampling: str | None = None
    # (initial, decay) of a power law.
    step_size: tuple[float, float] | None = None
    bandwidth: tuple[float, float] | None = None


def _apply_solver(solver: Solver, message: Message) -> None:
    for name, value in vars(solver).items():
        if value is None:
            continue
        if name in ("method", "kernel", "sampling"):
            value = enum_value(name.title(), value)
        elif name in ("step_size", "bandwidth"):
            if np.shape(value) != (2,):
                raise InvalidArgument(f"{name}: give (initial, decay), not {value!r}")
            value = {"initial": value[0], "decay": value[1]}
        elif name == "samples" and float(value).is_integer():
            value = int(value)
        # Merging alone would not replace a value with zero.
        message.ClearField(name)
        message.MergeFrom(new("SolverOptions", **{name: value}))


def _set_constants(constants: Mapping[str, float], request: Message) -> None:
    for name, value in constants.items():
        if not request.HasField("markov"):
            raise InvalidArgument("constants needs a Markov problem")
        if name not in request.markov.constants:
            known = ", ".join(sorted(request.markov.constants)) or "none"
            raise InvalidArgument(
                f"constants: {name!r} is not one of the problem's constants, which are: {known}"
            )
        if not isinstance(value, numbers.Real):
            raise InvalidArgument(f"constants: {name} is {value!r}, but it must be a number")
        request.markov.constants[name] = float(value)


def train_request(
    problem: Problem | Mapping[str, Any] | FilePath,
    solver: Solver | None,
    constants: Mapping[str, float] | None,
) -> Message:
    request = new("TrainRequest")
    if isinstance(problem, Problem):
        request.CopyFrom(problem._request)
    else:
        is_path = isinstance(problem, (str, os.PathLike))
        if hasattr(problem, "columns") or is_path and str(problem).lower().endswith(".csv"):
            raise InvalidArgument("for transitions, pass kerneltd.recorded(table, discount=...)")
        if isinstance(problem, (str, os.PathLike)):
            text = Path(problem).read_text("utf-8-sig")
        else:
            text = json.dumps(dict(problem), default=_json_form)
        parse_json(text, request)
    _apply_solver(solver or Solver(), request.solver)
    _set_constants({} if constants is None else constants, request)
    return request


def _json_form(value: Any) -> Any:
    if hasattr(value, "columns"):
        return value.to_numpy()
    is_array = hasattr(value, "tolist") and not isinstance(value, np.datetime64)
    return value.tolist() if is_array else date_text(value)


def _asset_labels(names: Sequence[str] | None, spot: Any, *values: Any) -> list[Any] | None:
    """Returns `names`, or else the index of `spot`, or else the first labels among `values`."""
    if names is not None:
        return list(names)
    if hasattr(spot, "iloc") and not is_table(spot):
        return list(spot.index)
    axes = (value.iloc[0] if hasattr(value, "columns") else value for value in values)
    return next(filter(None, map(series_labels, axes)), None)


def _in_order_of(labels: list[Any] | None, name: str, values: Any) -> Any:
    """Lines a Series, or a square DataFrame, up with the assets by label."""
    if labels is None or len(labels) == 1 or not hasattr(values, "iloc"):
        return values
    for axis in values.axes:
        if len(axis) != len(labels) or set(axis) != set(labels):
            raise InvalidArgument(f"{name}: its labels are {list(axis)}, not {labels}")
    return values.loc[labels, labels] if is_table(values) else values.loc[labels]


def _per_asset(name: str, values: Any, assets: int, labels: list[Any] | None) -> list[Any]:
    if values is None:
        return [None] * assets
    array = floats(_in_order_of(labels, name, values), name).ravel()
    if array.size not in (1, assets):
        raise InvalidArgument(f"{name}: {array.size} values for {assets} asset(s)")
    return list(array.tolist() if array.size == assets else array.tolist() * assets)


def _points_per_asset(name: str, points: Any, assets: int, labels: list[Any] | None) -> list[Any]:
    if isinstance(points, Mapping) and points and set(points) <= set(labels or ()):
        if not any(isinstance(value, numbers.Real) for value in points.values()):
            return [points.get(label) for label in labels or ()]
    if assets == 1 or points is None or hasattr(points, "items"):
        return [points] * assets
    if len(points) != assets:
        raise InvalidArgument(f"{name}: give a dict for all {assets} assets, or one for each")
    return list(points)


def market_fields(
    *,
    spot: ArrayLike | None,
    rate: float | None,
    volatility: ArrayLike | None,
    dividend_yield: ArrayLike | None,
    valuation_date: Date | None,
    dividends: Any,
    proportional_dividends: Any,
    rate_curve: Points | None,
    volatility_curve: Any,
    dividend_yield_curve: Any,
    labels: list[Any] | None = None,
    heston: HestonLike = None,
    jumps: JumpsLike = None,
) -> dict[str, Any]:
    count = 1 if spot is None else np.size(spot)
    if labels is not None and len(labels) != count:
        raise InvalidArgument(f"there are {count} spot(s) for the assets {labels}")
    date = None if valuation_date is None else date_text(valuation_date)
    in_days = date is not None and ":" not in date
    names = [""] * count if labels in (None, list(range(count))) else map(str, labels or ())
    assets: list[dict[str, Any]] = [{"name": name, "dividends": []} for name in names]
    for asset in assets:
        asset |= dict(heston=smile_fields(Heston, heston), jumps=smile_fields(Jumps, jumps))
    flat = dict(spot=spot, volatility=volatility, dividend_yield=dividend_yield)
    for name, values in flat.items():
        for asset, value in zip(assets, _per_asset(name, values, count, labels)):
            asset[name] = value
    lists = dict(
        dividends=dividends,
        proportional_dividends=proportional_dividends,
        volatility_curve=volatility_curve,
        dividend_yield_curve=dividend_yield_curve,
    )
    for name, given in lists.items():
        for asset, points in zip(assets, _points_per_asset(name, given, count, labels)):
            if name.endswith("_curve"):
                asset[name] = point_fields(name, points, "time", "value", in_days)
            else:
                asset["dividends"] += dividend_fields(name, points, date, in_days)
    return {
        "valuation_date": date,
        "rate": rate,
        "rate_curve": point_fields("rate_curve", rate_curve, "time", "value", in_days),
        "assets": assets,
    }


def exercise_fields(style: Any, count: int | None, times: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns a Contract's schedule. `style` is None, the name of one, or a count."""
    name = str(style).strip().lower()
    if name in ("bermudan", "b") and count is None and not times:
        raise InvalidArgument(f"exercise: {style!r} needs exercise_count or exercise_dates")
    if style is None or name in ("bermudan", "b"):
        return {"exercise_count": count, "exercise_times": times}
    fields: dict[str, Any] = {"american": True}
    if name not in ("american", "amer", "a"):
        name = "1" if name in ("european", "euro", "e") else name
        if not (digits := re.fullmatch(r"([1-9]\d{0,8})(\.0)?", name)):
            raise InvalidArgument(f"exercise: {style!r} is not american, european or a count")
        fields = {"exercise_count": int(digits[1])}
    if times or count not in (None, fields.get("exercise_count")):
        raise InvalidArgument(
            f"exercise: {style!r} contradicts exercise_count or exercise_dates; give only one"
        )
    return fields


def option(
    *,
    right: str,
    strike: float,
    expiry: Time,
    spot: ArrayLike,
    exercise: str | int | None = None,
    exercise_from: Time | None = None,
    exercise_count: int | None = None,
    exercise_dates: Time | Iterable[Time] | None = None,
    rate: float | None = None,
    volatility: ArrayLike | None = None,
    dividend_yield: ArrayLike = 0.0,
    valuation_date: Date | None = None,
    dividends: Points | Sequence[Points | None] | None = None,
    proportional_dividends: Points | Sequence[Points | None] | None = None,
    rate_curve: Points | None = None,
    volatility_curve: Points | Sequence[Points] | None = None,
    dividend_yield_curve: Points | Sequence[Points | None] | None = None,
    heston: HestonLike = None,
    jumps: JumpsLike = None,
    basket: str | None = None,
    asset_names: Sequence[str] | None = None,
    weight: ArrayLike | None = None,
    correlation: ArrayLike | None = None,
    spot_range: float | None = None,
) -> Problem:
    """Describes a "put" or "call". Rates and volatilities are annual decimals.

    Give `exercise` ("american", perhaps with `exercise_from`, or "european"), `exercise_count` or
    `exercise_dates`; `rate` or `rate_curve`; and `volatility` or `volatility_curve`. Curves and
    dividends map times to values, and a proportional dividend is a share of the spot.

    Several spots make a `basket`: "arithmetic", "geometric", "maximum" or "minimum". Its assets
    share a single value or dict, or take one each from a list; `correlation` is one number or the
    matrix. They are named by `asset_names`, or else by the labels of the first Series, and whatever
    has labels is matched to those names.
    One asset may have `heston` in place of a volatility, and `jumps` beside either.
    """
    count = np.size(spot)
    labels = None
    if count > 1 or asset_names is not None:
        labels = _asset_labels(asset_names, spot, volatility, dividend_yield, weight, correlation)
    market = market_fields(
        spot=spot, rate=rate, volatility=volatility, dividend_yield=dividend_yield,
        valuation_date=valuation_date, dividends=dividends,
        proportional_dividends=proportional_dividends, rate_curve=rate_curve,
        volatility_curve=volatility_curve, dividend_yield_curve=dividend_yield_curve, labels=labels,
        heston=heston, jumps=jumps,
    )
    for asset, share in zip(market["assets"], _per_asset("weight", weight, count, labels)):
        asset["weight"] = share
    if correlation is not None:
        matrix = floats(_in_order_of(labels, "correlation", correlation), "correlation")
        market["correlation_matrix" if matrix.ndim else "correlation"] = (
            matrix.ravel().tolist() if matrix.ndim else float(matrix)
        )
    contract = {
        "right": enum_value("Right", right),
        "strike": strike,
        "expiry": time_fields(expiry),
        **exercise_fields(exercise, exercise_count, time_list_fields(exercise_dates)),
        "exercise_from": None if exercise_from is None else time_fields(exercise_from),
        "basket": None if basket is None else enum_value("Basket", basket),
    }
    fields = {"contract": contract, "market": market, "spot_range": spot_range}
    return Problem(new("TrainRequest", option=fields))
