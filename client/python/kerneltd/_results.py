"""What queries return: arrays in the order and shape of the input."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs.tables import Floats


def frame_of(columns: dict[str, Any], labels: Any) -> Any:
    import pandas

    flat = {
        name: cells if isinstance(cells, list) else np.ravel(cells)
        for name, cells in columns.items()
        if cells is not None
    }
    return pandas.DataFrame(flat, index=labels)


def fields_of(result: Any, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


GREEKS = ("delta", "gamma", "theta_per_year", "vega", "rho")
_BASKET_GREEKS = ("cross_gamma", "correlation")


@dataclasses.dataclass(eq=False)
class Prices:
    """One spot in gives scalars out. A Greek that was not asked for is None.

    For a basket, delta, gamma and vega have a last axis that runs over the assets, in the order of
    Model.asset_names, and cross_gamma has two.
    """

    version: int
    # The time priced, and whether it is an exercise time. Arrays, if the rows had their own times.
    years: Any
    exercisable: Any
    next_exercise_index: Any
    error_estimate: float | None
    _labels: Any = dataclasses.field(repr=False)
    price: Floats
    continuation: Floats
    intrinsic: Floats
    exercise: NDArray[np.bool_]
    delta: Floats | None = None
    gamma: Floats | None = None
    theta_per_year: Floats | None = None
    vega: Floats | None = None
    rho: Floats | None = None
    cross_gamma: Floats | None = None
    correlation: Floats | None = None

    def to_frame(self) -> Any:
        """Returns a DataFrame, with the index of the spots if they had one."""
        columns = fields_of(self, ("price", "continuation", "intrinsic", "exercise"))
        rank = np.ndim(self.price)
        for name, greek in fields_of(self, GREEKS + _BASKET_GREEKS).items():
            if greek is None:
                continue
            for assets in np.ndindex(np.shape(greek)[rank:]):
                heading = name + "".join(f"_{asset + 1}" for asset in assets)
                columns[heading] = np.asarray(greek).T[assets[::-1]].T
        return frame_of(columns, self._labels)


def joined_prices(parts: Sequence[Prices], order: Any) -> Prices:
    """Joins columns of prices, each at one time, and takes their rows in `order`."""
    joined = {}
    for name, first in vars(parts[0]).items():
        if name not in ("version", "error_estimate") and first is not None:
            cells = [
                np.broadcast_to(getattr(p, name), p.price.shape + np.shape(first)[1:])
                for p in parts
            ]
            joined[name] = np.concatenate(cells)[order]
    return dataclasses.replace(parts[0], **joined)


@dataclasses.dataclass(eq=False)
class Evaluation:
    """Values and best choices of a Markov or recorded model."""

    version: int
    error_estimate: float | None
    _labels: Any = dataclasses.field(repr=False)
    value: Floats
    action_names: list[str]
    # Indexes into `action_names`, or -1 in a terminal state. None if there are no actions.
    action: NDArray[np.int32] | None
    # The last axis runs over the actions. None unless asked for.
    action_values: Floats | None
    control_names: list[str]
    # The last axis runs over the controls, which are NaN where the process ends. None if there are
    # no controls.
    controls: Floats | None
    state_names: list[str]
    # The value's derivatives. The last axis runs over the state variables. None unless asked for.
    gradient: Floats | None
    # Under the long-run average, the mean reward or cost per step. Values are then relative.
    gain: float | None

    def to_frame(self) -> Any:
        """Returns a DataFrame with actions by name, and the index of the states if they had one."""
        columns: dict[str, Any] = {"value": self.value}
        if self.action is not None:
            columns["action"] = np.array([*self.action_names, None])[np.ravel(self.action)]
        if self.action_values is not None:
            for i, name in enumerate(self.action_names):
                columns["value_" + name] = self.action_values[..., i]
        if self.controls is not None:
            for i, name in enumerate(self.control_names):
                columns["control_" + name if name in columns else name] = self.controls[..., i]
        if self.gradient is not None:
            for i, name in enumerate(self.state_names):
                columns["gradient_" + name] = self.gradient[..., i]
        return frame_of(columns, self._labels)
