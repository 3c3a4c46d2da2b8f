"""Describes what to train. The server judges the values."""

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format
from numpy.typing import ArrayLike

from ._api import Message, enum_value, new
from ._connection import FilePath
from ._errors import InvalidArgument
from ._tables import floats, is_table, series_labels
from ._times import Date, Points, Time, date_text, point_fields, time_fields, time_list_fields


@dataclasses.dataclass(frozen=True)
class Problem:
    """What `option` and `recorded` return, for Client.train and Client.submit."""

    _request: Message = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True)
class Solver:
    """The API's SolverOptions. What is left out keeps its default, or the request file's value."""

    # "online_td", "least_squares_td", "expected_td" or "kbrl".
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
            value = {"initial": value[0], "decay": value[1]}
        elif name == "samples" and float(value).is_integer():
            value = int(value)
        # Merging alone would not replace a value with zero.
        message.ClearField(name)
        message.MergeFrom(new("SolverOptions", **{name: value}))


def train_request(
    problem: Problem | Mapping[str, Any] | FilePath, solver: Solver | None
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
        try:
            json_format.Parse(text, request)
        except json_format.ParseError as error:
            raise InvalidArgument(str(error)) from None
    _apply_solver(solver or Solver(), request.solver)
    return request


def _json_form(value: Any) -> Any:
    is_array = hasattr(value, "tolist") and not isinstance(value, np.datetime64)
    return value.tolist() if is_array else date_text(value)


def _in_order_of(spot: ArrayLike, name: str, values: Any) -> Any:
    """Lines a Series, or a square DataFrame, up with the spots by label, if those are a Series."""
    labels = series_labels(spot)
    if labels is None or len(labels) == 1 or not hasattr(values, "iloc"):
        return values
    for axis in values.axes:
        if set(axis) != set(labels):
            raise InvalidArgument(f"{name}: its labels are {list(axis)}, but spot's are {labels}")
    return values.loc[labels, labels] if is_table(values) else values.loc[labels]


def _per_asset(name: str, values: ArrayLike | None, spot: ArrayLike) -> list[Any]:
    assets = np.size(spot)
    if values is None:
        return [None] * assets
    array = floats(_in_order_of(spot, name, values), name).ravel()
    if array.size not in (1, assets):
        raise InvalidArgument(f"{name}: {array.size} values for {assets} asset(s)")
    return list(np.broadcast_to(array, assets).tolist())


def _points_per_asset(name: str, points: Any, assets: int) -> list[Any]:
    if assets == 1 or points is None or hasattr(points, "items"):
        return [points] * assets
    if len(points) != assets:
        raise InvalidArgument(f"{name}: give a dict for all {assets} assets, or one for each")
    return list(points)


def market_fields(
    spot: ArrayLike,
    rate: float | None,
    volatility: ArrayLike | None,
    dividend_yield: ArrayLike,
    valuation_date: Date | None,
    dividends: Any,
    rate_curve: Points | None,
    volatility_curve: Any,
) -> dict[str, Any]:
    count = np.size(spot)
    assets = [
        {
            "spot": asset_spot,
            "volatility": asset_volatility,
            "dividend_yield": asset_yield,
            "dividends": point_fields("dividends", cash, "ex_time", "amount"),
            "volatility_curve": point_fields("volatility_curve", curve, "time", "value"),
        }
        for asset_spot, asset_volatility, asset_yield, cash, curve in zip(
            _per_asset("spot", spot, spot),
            _per_asset("volatility", volatility, spot),
            _per_asset("dividend_yield", dividend_yield, spot),
            _points_per_asset("dividends", dividends, count),
            _points_per_asset("volatility_curve", volatility_curve, count),
        )
    ]
    return {
        "valuation_date": None if valuation_date is None else date_text(valuation_date),
        "rate": rate,
        "rate_curve": point_fields("rate_curve", rate_curve, "time", "value"),
        "assets": assets,
    }


def option(
    *,
    right: str,
    strike: float,
    expiry: Time,
    spot: ArrayLike,
    exercise_count: int | None = None,
    exercise_dates: Time | Iterable[Time] | None = None,
    rate: float | None = None,
    volatility: ArrayLike | None = None,
    dividend_yield: ArrayLike = 0.0,
    valuation_date: Date | None = None,
    dividends: Points | Sequence[Points | None] | None = None,
    rate_curve: Points | None = None,
    volatility_curve: Points | Sequence[Points] | None = None,
    basket: str | None = None,
    weight: ArrayLike | None = None,
    correlation: ArrayLike | None = None,
    spot_range: float | None = None,
) -> Problem:
    """Describes a Bermudan "put" or "call". Rates and volatilities are annual decimals.

    Give `exercise_count` or `exercise_dates`, `rate` or `rate_curve`, and `volatility` or
    `volatility_curve`. Curves and dividends map times to values. Several spots make a `basket`:
    "arithmetic", "geometric", "maximum" or "minimum". Its assets share a single value or dict, or
    take one each from a list; `correlation` is one number or the matrix. If `spot` is a Series,
    other Series and a DataFrame of correlations are matched to it by label.
    """
    market = market_fields(
        spot, rate, volatility, dividend_yield, valuation_date, dividends, rate_curve,
        volatility_curve,
    )
    for asset, share in zip(market["assets"], _per_asset("weight", weight, spot)):
        asset["weight"] = share
    if correlation is not None:
        matrix = floats(_in_order_of(spot, "correlation", correlation), "correlation")
        market["correlation_matrix" if matrix.ndim else "correlation"] = (
            matrix.ravel().tolist() if matrix.ndim else float(matrix)
        )
    contract = {
        "right": enum_value("Right", right),
        "strike": strike,
        "expiry": time_fields(expiry),
        "exercise_count": exercise_count,
        "exercise_times": time_list_fields(exercise_dates),
        "basket": None if basket is None else enum_value("Basket", basket),
    }
    fields = {"contract": contract, "market": market, "spot_range": spot_range}
    return Problem(new("TrainRequest", option=fields))
