"""Finds which row of a log leads to which, as ktd does."""

import datetime
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import InvalidArgument
from .._inputs.dates import day_part, readings
from .._inputs.tables import Floats, is_blank
from .cells import labels, numbers, truths
from .columns import LogColumns

Rows = NDArray[np.intp]

# Of the stride. Steps such as thirds are rounded when they are written.
_STRIDE_ROUNDING = 0.25


class Steps(NamedTuple):
    """The rows that are steps of the process, and the row that has each one's next state."""

    rows: Rows
    next_rows: Rows
    terminal: NDArray[np.bool_]


def _episodes(roles: Mapping[str, Any], step: Floats) -> Rows:
    """With no episode column, one starts wherever the step is back at its least."""
    if "episode" not in roles:
        return np.cumsum((step == step.min()) & ("step" in roles))
    cells = labels(roles["episode"], "episode", len(step))
    found = {label: number for number, label in enumerate(dict.fromkeys(cells))}
    if any(map(is_blank, found)):
        raise InvalidArgument("episode: every row needs one")
    return np.array([found[label] for label in cells])


def _check_strides(step: Floats, rows: Rows, next_rows: Rows) -> None:
    """Joining two rows across a missing one would invent a transition."""
    strides = step[next_rows] - step[rows]
    least = strides[strides > 0].min(initial=np.inf)
    uneven = np.flatnonzero(~(abs(strides / least - 1) <= _STRIDE_ROUNDING))
    if uneven.size:
        before, after = rows[uneven[0]], next_rows[uneven[0]]
        raise InvalidArgument(
            f"step: {step[after]:g} in row {after} follows {step[before]:g}, but an episode's "
            "steps must rise evenly. To take the rows in the table's order, ignore that column"
        )


def _falls(own: Any, later: Any) -> bool:
    """Whether both are numbers or both are dates, and `later` is the earlier however it is read."""
    if isinstance(own, str) and isinstance(later, str):
        if day_part(own) == day_part(later):
            return False
        first, second = readings(own), readings(later)
        orders = first.keys() & second.keys()
        return bool(orders) and all(second[order] < first[order] for order in orders)
    is_time = isinstance(own, (int, float, datetime.date)) and type(own) is type(later)
    return is_time and bool(later < own)


def _check_table_order(log: LogColumns, count: int, rows: Rows, next_rows: Rows) -> None:
    """Refuses a time or a date that falls, as when the newest row is first, or an id that stays."""
    for name, column in sorted(log.bookkeeping.items()):
        if name == "id" and "episode" in log.roles:
            continue
        cells = labels(column, name, count)
        for own, later, row in zip(cells[rows], cells[next_rows], next_rows):
            if is_blank(own) or is_blank(later):
                continue
            if own == later if name == "id" else _falls(own, later):
                raise InvalidArgument(
                    f"{name}: {later} in row {row} follows {own}, so the rows are not one path in "
                    "order. Sort them, or name their episodes with columns={'episode': NAME}. To "
                    "take them as they are, ignore that column"
                )


def find_steps(log: LogColumns, gains: Floats) -> Steps:
    """With one row a step, a row leads to the next of its episode.

    An episode's last row is a step only if it is terminal and has a reward or cost among `gains`.
    With none, the step into it is the terminal one.
    """
    roles, count = log.roles, len(gains)
    terminal, done, truncated, is_first = (
        truths(roles.get(role, False), role, count)
        for role in ("terminal", "done", "truncated", "is_first")
    )
    ends_episode = terminal | done | truncated
    if "terminal" not in roles:
        # A process that was only cut off would have gone on.
        terminal = done & ~truncated
    rows = np.arange(count)
    if log.next_states:
        return Steps(rows, rows, terminal)

    step = numbers(roles.get("step", 0), "step", count)
    episode = _episodes(roles, step)
    order = np.lexsort((step, episode)) if "episode" in roles else rows
    linked = episode[order[:-1]] == episode[order[1:]]
    linked &= ~ends_episode[order[:-1]] & ~is_first[order[1:]]
    before, after = order[:-1][linked], order[1:][linked]
    if "step" in roles:
        _check_strides(step, before, after)
    else:
        _check_table_order(log, count, before, after)
    next_rows = rows.copy()
    next_rows[before] = after
    final_state = terminal & np.isnan(gains)
    kept = (next_rows != rows) | (terminal & ~final_state)
    if not kept.any():
        raise InvalidArgument("no episode has more than one row")
    return Steps(rows[kept], next_rows[kept], (terminal | final_state[next_rows])[kept])
