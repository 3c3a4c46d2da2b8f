"""Plots of stored models and of chains. Needs Matplotlib: install kerneltd[plots].

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

import itertools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from ._errors import InvalidArgument
from ._inputs.tables import Floats, as_rows
from ._inputs.times import Time
from ._model import Model
from ._plots.axes import Axes, labelled_axes, plain, values_along
from ._plots.chains import scenario_heat_map, smile
from ._plots.policies import controls, paths

__all__ = [
    "controls",
    "exercise_boundary",
    "learning_curve",
    "paths",
    "policy",
    "scenario_heat_map",
    "smile",
    "value",
    "value_surface",
]

_CURVE_POINTS = 400
_SURFACE_POINTS = 160
_SURFACE_INTEGERS = 1000


def _assets(model: Model) -> list[dict[str, float]]:
    return list(model.description.get("option", {}).get("market", {}).get("assets", []))


def value(
    model: Model,
    spots: ArrayLike | None = None,
    *,
    at: Time = 0.0,
    variance: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws a one-asset option's value against the spot, with its payoff."""
    assets = _assets(model)
    if len(assets) != 1:
        raise InvalidArgument(f"{model.name!r} is not an option on one asset; use value_surface")
    if spots is None:
        ends = sorted([assets[0]["spot"], model.description["option"]["contract"]["strike"]])
        low, high = np.clip([0.6 * ends[0], 1.4 * ends[1]], *model.trained_region[0])
        spots = np.linspace(low, high, _CURVE_POINTS)
    spots = np.sort(as_rows(spots, ["spot"])[0].ravel())
    prices = model.price(spots, at=at, variances=variance)
    ax = labelled_axes(ax, model.name, "spot", f"value at {prices.years:.3g} years")
    ax.plot(spots, prices.price, label="value")
    ax.plot(spots, prices.intrinsic, "--", color="grey", label="payoff")
    if prices.exercise.any():
        ax.fill_between(spots, prices.price, where=prices.exercise, alpha=0.2, label="exercise")
    ax.legend()
    return ax


def exercise_boundary(
    model: Model, *, variance: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draws the spots at which a one-asset option should be exercised, over time."""
    regions = model.exercise_regions(variance)
    ax = labelled_axes(ax, model.name, "years", "spot")
    contract = model.description["option"]["contract"]
    ax.axhline(contract["strike"], linestyle="--", color="grey", label="strike")
    years = np.tile(regions.years, 2)
    ends = np.concatenate([regions.low, regions.high])
    inner = np.isfinite(ends) & (ends > 0)
    # An American option's times are a dense sample, whose marks run together.
    size, width = (2, 4) if contract.get("american") else (4, 1.5)
    ax.plot(years[inner], ends[inner], "o", markersize=size, color="C0", label="boundary")
    # Regions run on to zero or infinity, so the boundary alone sets the view.
    ax.margins(y=0.3)
    view = np.maximum(ax.get_ylim(), 0)
    low, high = np.clip([regions.low, regions.high], *view)
    ax.vlines(regions.years, low, high, color="C0", alpha=0.4, linewidth=width, label="exercise")
    ax.set(ylim=view, xlim=(0, None))
    ax.legend()
    return ax


def _plane(
    model: Model, fixed: Mapping[str, float] | None
) -> tuple[list[str], list[Floats], dict[str, Any]]:
    """Returns the two free variables, their values, and a table of states on that grid."""
    names = model.state_names or [f"spot_{i + 1}" for i in range(len(_assets(model)))]
    table: dict[str, Any] = dict(fixed or {})
    free = [name for name in names if name not in table]
    if len(free) != 2 or not set(table) <= set(names):
        raise InvalidArgument(f"fixed must leave exactly two of {names} free")
    grids = [values_along(model, name, _SURFACE_POINTS, _SURFACE_INTEGERS) for name in free]
    return free, grids, table | dict(zip(free, np.meshgrid(*grids)))


def value_surface(
    model: Model,
    *,
    step: int = 0,
    at: Time = 0.0,
    fixed: Mapping[str, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws the value over two state variables at `step`, or over two spots of a basket at `at`.

    `fixed` gives the other variables their values, by name; a basket's are spot_1, spot_2, ...
    """
    names, grids, table = _plane(model, fixed)
    if model.state_names:
        values = model.evaluate(table, step=step).value
    else:
        values = model.price(table, at=at).price
    ax = labelled_axes(ax, model.name, *names)
    mesh = ax.pcolormesh(*grids, values, shading="nearest", rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label="value")
    return ax


def policy(
    model: Model,
    *,
    step: int = 0,
    at: Time | None = None,
    fixed: Mapping[str, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws the best action on the plane of `value_surface`. Terminal states are blank.

    For a basket it draws the exercise decision, by default at the first exercise time.
    """
    names, grids, table = _plane(model, fixed)
    actions: Any
    labels: Sequence[str]
    if model.state_names:
        evaluation = model.evaluate(table, step=step)
        actions, labels = evaluation.action, evaluation.action_names
    else:
        prices = model.price(table, at=model.exercise_years[0] if at is None else at)
        actions, labels = prices.exercise.astype(int), ["hold", "exercise"]
    if not labels:
        raise InvalidArgument(f"{model.name!r} has no actions")
    colours = colormaps["viridis" if len(labels) > 8 else "Set2"]
    shades = colours(np.linspace(0, 1, len(labels)) if len(labels) > 8 else range(len(labels)))
    ax = labelled_axes(ax, model.name, *names)
    ax.pcolormesh(
        *grids,
        np.where(actions < 0, np.nan, actions),
        cmap=ListedColormap(shades),
        vmin=-0.5,
        vmax=len(labels) - 0.5,
        shading="nearest",
        rasterized=True,
    )
    ax.legend([Patch(color=shade) for shade in shades], [plain(label) for label in labels])
    return ax


def learning_curve(
    model: Model, *, of: str = "error_estimate", label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draws "error_estimate" or "episode_steps" against the samples used."""
    curve = model.summary.get("learning_curve", [])
    curve = [point for point in curve if of in point and int(point.get("samples", 0)) > 0]
    points = [(int(point["samples"]), point[of]) for point in curve]
    # A report repeats the latest measurement until there is a new one.
    points = [next(same) for _, same in itertools.groupby(points, operator.itemgetter(1))]
    if not points:
        raise InvalidArgument(f"the training of {model.name!r} recorded no {of} against samples")
    ax = labelled_axes(ax, model.name, "samples", of.replace("_", " "))
    ax.loglog(*zip(*points), marker=".", label=label)
    if label:
        ax.legend()
    return ax
