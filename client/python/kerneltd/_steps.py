"""Lets each row of a table of states bring its own step."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgument
from ._inputs.tables import Floats, find_column, floats, heading_key, is_table, series_labels
from ._results import Evaluation


def row_steps(states: Any, names: Sequence[str], default: int, rows: int) -> Floats | None:
    """Returns a step for each row, or None if there is no such column besides the state `names`."""
    if len(names) > 1 and series_labels(states):
        states = dict(states)
    if not is_table(states) or rows == 0:
        return None
    free = {"step", "t"} - set(map(heading_key, names))
    found = [cells for name in free if (cells := find_column(states, name)) is not None]
    if not found:
        return None
    if len(found) > 1:
        raise InvalidArgument("both step and t give the step; keep one")
    steps = floats(found[0], "step").ravel()
    steps = np.where(np.isnan(steps), default, steps)
    if steps.size not in (1, rows) or not (np.isfinite(steps) & (steps == steps.round())).all():
        raise InvalidArgument("step: give a whole number for each row")
    return np.broadcast_to(steps, rows)


def joined_evaluations(
    parts: Sequence[Evaluation], rows: NDArray[np.intp], shape: tuple[int, ...]
) -> Evaluation:
    """`rows` lists the rows that the parts answer, one part after another."""
    arrays = {}
    for name, first in vars(parts[0]).items():
        if isinstance(first, np.ndarray):
            joined = np.concatenate([getattr(part, name) for part in parts])
            arrays[name] = joined[np.argsort(rows)].reshape(shape + first.shape[1:])[()]
    return dataclasses.replace(parts[0], **arrays)
