"""What Model.simulate returns."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._api import Message, optional
from ._inputs.arrays import DOUBLE, joined, joined_actions
from ._inputs.tables import Floats
from ._results import fields_of, frame_of


@dataclasses.dataclass(eq=False)
class Paths:
    """The kept paths. Each array has the shape of the starts, then an axis of paths, then of steps.

    A path's last entry is where it ended, and holds what ending paid, or where it was cut short,
    with no choice and a reward of 0. After that, numbers are NaN and the action is -1.
    """

    state_names: list[str]
    action_names: list[str]
    control_names: list[str]
    # "reward" or "cost", as the problem calls what `reward` holds.
    objective: str
    # The number of each step.
    step: NDArray[np.int_]
    # These two have a last axis that runs over the variables.
    states: Floats
    controls: Floats | None
    # Indexes into `action_names`. None if there are no actions.
    action: NDArray[np.int32] | None
    reward: Floats
    # What `reward` is multiplied by in the return.
    discount: Floats
    # For each path, whether the process ended. It has no axis of steps.
    ended: NDArray[np.bool_]

    def series(self) -> dict[str, Any]:
        """Returns an array by name for each state variable, choice, the reward and the discount."""
        own = dict(zip(self.state_names, np.moveaxis(self.states, -1, 0)))
        if self.action is not None:
            own["action"] = self.action
        if self.controls is not None:
            own |= dict(zip(self.control_names, np.moveaxis(self.controls, -1, 0)))
        return own | _apart_from(own, {self.objective: self.reward, "discount": self.discount})

    def to_frame(self) -> Any:
        """Returns a DataFrame with a row for each state visited, and actions by name."""
        visited = ~np.isnan(self.reward)
        path, visit = np.nonzero(visited.reshape(-1, len(self.step)))
        own = {name: cells[visited] for name, cells in self.series().items()}
        if self.action is not None:
            own["action"] = np.array([*self.action_names, None])[own["action"]]
        places = {"start": path // visited.shape[-2], "path": path, "step": self.step[visit]}
        return frame_of(_apart_from(own, places) | own, None)


def _apart_from(own: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """A problem may have a variable called `step`, so ours then becomes `simulated_step`."""
    return {f"simulated_{name}" if name in own else name: cells for name, cells in ours.items()}


@dataclasses.dataclass(eq=False)
class Simulation:
    """What a model's policy earned from each start. One start in gives scalars out.

    If the model is right, `mean_return + remainder` is within a few standard errors of `value`.
    Under the long-run average, returns are per step and `value` is the gain.
    """

    model_name: str
    version: int
    error_estimate: float | None
    # As asked, or their defaults.
    paths: int
    steps: int
    _labels: Any = dataclasses.field(repr=False)
    mean_return: Floats
    # None for a single path with noise.
    standard_error: Floats | None
    # The model's own.
    value: Floats
    # What the model expects after the paths were cut short.
    remainder: Floats
    mean_steps: Floats
    # The share of the steps that were chosen outside the trained region.
    outside_share: Floats
    # These two are None unless asked for. The last axis of `returns` runs over the paths.
    returns: Floats | None = dataclasses.field(repr=False)
    kept_paths: Paths | None = dataclasses.field(repr=False)

    def to_frame(self) -> Any:
        """Returns a DataFrame with a row for each start, and their index if they had one."""
        return frame_of(fields_of(self, _ESTIMATES), self._labels)


_ESTIMATES = ("mean_return", "standard_error", "value", "remainder", "mean_steps", "outside_share")


def _read_paths(
    reply: Message, problem: Message, first_step: int, shape: tuple[int, ...]
) -> Paths:
    # Each visit to the reply's own list would make the paths' objects anew.
    paths: list[Message] = reply.kept_paths[:]
    lengths = [len(path.reward) // DOUBLE.itemsize for path in paths]
    visits = np.arange(max(lengths))
    visited = (visits < np.array(lengths)[:, np.newaxis]).reshape(*shape, -1, len(visits))
    is_ragged = min(lengths) < len(visits)

    def padded(cells: Any, filler: float) -> Any:
        if not is_ragged:
            return cells.reshape(visited.shape + cells.shape[1:])
        array = np.full(visited.shape + cells.shape[1:], filler, cells.dtype)
        array[visited] = cells
        return array

    def numbers(field: str, *width: int) -> Any:
        return padded(joined(paths, field, DOUBLE, (-1, *width)), np.nan)

    return Paths(
        [variable.name for variable in problem.state],
        list(reply.action_names),
        list(reply.control_names),
        problem.WhichOneof("objective"),
        first_step + visits,
        numbers("states", len(problem.state)),
        numbers("controls", len(reply.control_names)) if reply.control_names else None,
        padded(joined_actions(paths), -1) if reply.action_names else None,
        numbers("reward"),
        numbers("discount"),
        np.array([path.ended for path in paths]).reshape(visited.shape[:-1]),
    )


def read_simulation(
    request: Message, reply: Message, problem: Message, shape: tuple[int, ...], labels: Any
) -> Simulation:
    def column(field: str, *more: int) -> Any:
        return joined([reply], field, DOUBLE, (*shape, *more)) if getattr(reply, field) else None

    return Simulation(
        request.model,
        reply.version,
        optional(reply, "error_estimate"),
        reply.paths,
        reply.steps,
        labels,
        **{field: column(field) for field in _ESTIMATES},
        returns=column("returns", reply.paths),
        kept_paths=_read_paths(reply, problem, request.step, shape) if reply.kept_paths else None,
    )
