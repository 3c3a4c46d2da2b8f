"""Plots of what a Markov model's policy does."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._errors import InvalidArgument
from .._model import Model
from .._simulation import Simulation
from .axes import Axes, labelled_axes, plain, values_along

_CURVE_POINTS = 400
# More would be hard to tell apart.
_MOST_CURVES = 7


def _chosen(what: str, name: str | None, names: list[str]) -> str:
    if name is not None and name not in names:
        raise InvalidArgument(f"{what}: {name!r} is not one of {names}")
    return names[0] if name is None else name


def paths(simulation: Simulation, of: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draws the kept paths against the step, in a colour for each start.

    `of` names a state variable, by default the first, or a control, "action", "reward" or "cost".
    """
    kept = simulation.kept_paths
    if kept is None:
        raise InvalidArgument("the simulation has no paths: pass kept_paths= to simulate")
    series = kept.series()
    of = _chosen("of", of, list(series))
    ax = labelled_axes(ax, simulation.model_name, "step", of)
    cells = series[of]
    if of == "action":
        cells = np.where(cells < 0, np.nan, cells)
        ax.set_yticks(range(len(kept.action_names)), [plain(name) for name in kept.action_names])
    per_start = cells.shape[-2]
    for start, lines in enumerate(cells.reshape(-1, per_start, len(kept.step))):
        ax.plot(
            kept.step,
            lines.T,
            color=f"C{start}",
            alpha=max(per_start**-0.5, 0.05),
            drawstyle="default" if of in kept.state_names else "steps-post",
        )
    return ax


def controls(
    model: Model,
    control: str | None = None,
    *,
    against: str | None = None,
    step: int = 0,
    fixed: Mapping[str, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws the best value of a control, by default the first, against a state variable.

    `fixed` gives other variables their values, by name. It may leave one more free, which gets a
    curve for each of a few of its values. `against` is by default the first that is free.
    """
    names = [each["name"] for each in model.description.get("markov", {}).get("controls", [])]
    if not names:
        raise InvalidArgument(f"{model.name!r} has no controls; use policy for its actions")
    control = _chosen("control", control, names)
    table: dict[str, Any] = dict(fixed or {})
    free = [name for name in model.state_names if name not in table]
    if len(free) not in (1, 2) or not set(table) <= set(model.state_names):
        raise InvalidArgument(f"fixed must leave one or two of {model.state_names} free")
    against = _chosen("against", against, free)
    free.remove(against)
    table[against] = values_along(model, against, _CURVE_POINTS)
    curves: list[tuple[str | None, dict[str, Any]]] = [(None, table)]
    for name in free:
        levels = values_along(model, name, _MOST_CURVES)
        curves = [(plain(f"{name} = {level:.4g}"), table | {name: level}) for level in levels]
    ax = labelled_axes(ax, model.name, against, control)
    lines = []
    for _, states in curves:
        best: Any = model.evaluate(states, step=step).controls
        lines += ax.plot(table[against], best[:, names.index(control)])
    if free:
        ax.legend(lines, [label for label, _ in curves])
    return ax
