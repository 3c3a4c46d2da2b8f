"""Plots of what price_chain returns, which kerneltd.plots offers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm

from .._chains.results import ChainPrices
from .._errors import InvalidArgument
from .._inputs.times import time_fields
from .axes import Axes, labelled_axes, plain

# More would hide the picture.
_MOST_LEGEND_ENTRIES = 12


def _in_order(values: Iterable[Any]) -> list[Any]:
    """Sorts the distinct values. Times may mix years and dates, and None is today."""
    return sorted(dict.fromkeys(values), key=lambda value: (isinstance(value, str), value or 0))


def smile(prices: ChainPrices, *, underlying: str | None = None, ax: Axes | None = None) -> Axes:
    """Draws implied volatility against strike, with a colour for each expiry and dashes for puts.

    A band runs from the bid's volatility to the ask's. Under a smile the lines are the model's, and
    rings mark the quotes. With several underlyings, name one.
    """
    implied = np.flatnonzero(np.isfinite(prices.implied_volatility))
    names = sorted({prices.underlying[row] for row in implied})
    if not names:
        raise InvalidArgument("the chain has no implied volatilities")
    if underlying not in names and (underlying is not None or len(names) > 1):
        raise InvalidArgument(f"underlying must be one of {names}")
    curves: dict[tuple[Any, Any], list[int]] = {}
    for row in implied[np.argsort(prices.strike[implied], kind="stable")]:
        if underlying in (None, prices.underlying[row]):
            curves.setdefault((prices.expiry[row], prices.right[row]), []).append(row)

    ax = labelled_axes(ax, underlying or names[0], "strike", "implied volatility")
    expiries = _in_order(expiry for expiry, _ in curves)
    shades = colormaps["viridis"](np.linspace(0, 0.85, len(expiries)))
    for expiry, shade in zip(expiries, shades):
        when = expiry if isinstance(expiry, str) else f"{expiry:.3g} years"
        for right, style in (("call", ".-"), ("put", ".--")):
            if not (rows := curves.get((expiry, right))):
                continue
            strikes = prices.strike[rows]
            ax.plot(
                strikes,
                prices.implied_volatility[rows],
                style,
                color=shade,
                label=f"{when} {right}",
            )
            if prices.quoted_volatility is not None:
                ax.plot(strikes, prices.quoted_volatility[rows], "o", color=shade, fillstyle="none")
            bids, asks = prices.bid_implied_volatility, prices.ask_implied_volatility
            if bids is not None and asks is not None:
                ax.fill_between(
                    strikes, bids[rows], asks[rows], color=shade, alpha=0.15, linewidth=0
                )
    if len(curves) <= _MOST_LEGEND_ENTRIES:
        ax.legend()
    return ax


def scenario_heat_map(
    prices: ChainPrices,
    *,
    x: str = "spot_shift",
    y: str = "volatility_shift",
    underlying: str | None = None,
    fixed: dict[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws the change in value of the book, or of one underlying, over two kinds of shift.

    `fixed` picks one value of each other column that varies, by name.
    """
    scenarios, fixed = prices.scenarios, dict(fixed or {})
    if fixed.get("at") is not None:
        (fixed["at"],) = time_fields(fixed["at"]).values()
    if x == y or not {x, y, *fixed} <= scenarios.keys():
        raise InvalidArgument(f"x, y and the names in fixed must be among {list(scenarios)}")
    if underlying is not None and underlying not in prices.totals:
        raise InvalidArgument(f"underlying must be one of {list(prices.totals)}")
    total = prices.book if underlying is None else prices.totals[underlying]
    chosen = [
        i
        for i in range(len(scenarios[x]))
        if all(scenarios[name][i] == fixed[name] for name in fixed)
    ]
    if not chosen:
        raise InvalidArgument("there are no such scenarios")
    for name, cells in scenarios.items():
        if name not in (x, y) and len({cells[i] for i in chosen}) > 1:
            raise InvalidArgument(f"{name} varies too; pick one of its values with fixed")

    xs, ys = (_in_order(scenarios[name][i] for i in chosen) for name in (x, y))
    changes = np.full((len(ys), len(xs)), np.nan)
    for i in chosen:
        changes[ys.index(scenarios[y][i]), xs.index(scenarios[x][i])] = (
            total.scenario_values[i] - total.value
        )
    lacking = f", without {total.missing_rows} failed row(s)" if total.missing_rows else ""
    ax = labelled_axes(
        ax, (underlying or "book") + lacking, x.replace("_", " "), y.replace("_", " ")
    )
    image = ax.imshow(changes, cmap="RdBu", norm=CenteredNorm(), origin="lower", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="change in value")
    for axis, name, values in ((ax.xaxis, x, xs), (ax.yaxis, y, ys)):
        labels = [plain(str(v or 0)) if name == "at" else f"{100 * v:+.4g}%" for v in values]
        axis.set_ticks(range(len(values)), labels, fontsize="small")
    return ax
