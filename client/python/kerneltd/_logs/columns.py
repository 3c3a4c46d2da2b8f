"""Finds the part that each column of a log of transitions plays, as ktd does."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import InvalidArgument
from .._inputs.columns import Ignored, NamedTable, Renames, name_columns, table_items, usual_names
from .._inputs.tables import Table, heading_key, is_blank

_KIND = "transitions"
_ROLES = (
    "action", "reward", "cost", "probability", "weight", "terminal", "done", "truncated", "episode",
    "step", "is_first",
)


@dataclasses.dataclass
class LogColumns:
    """The cells of each column that plays a part."""

    states: dict[str, Any]
    # By the state's name. Empty in a log with one row a step.
    next_states: dict[str, Any]
    # By those of _ROLES that the log has.
    roles: dict[str, Any]
    # The time, date and id, which may speak against joining rows in the table's order.
    bookkeeping: dict[str, Any]
    # For the user: which column was read as what.
    description: str


def _find(table: NamedTable, name: str) -> str | None:
    if name in table.cells:
        return name
    return next((other for other in table.cells if heading_key(other) == heading_key(name)), None)


def _with_partner(table: NamedTable, name: str) -> tuple[str, str | None]:
    """Returns a state's label and its next column. `t` and `r` have been given names of ours."""
    heading = str(table.headings[name])
    for label in (heading, name):
        for after in (f"next_{label}", f"{label}_next", f"{label}'"):
            if partner := _find(table, after):
                return label, partner
    return heading, None


def _states(table: NamedTable, listed: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """Maps the column of each state to its label and its next column."""
    if not listed:
        pairs = {name: _with_partner(table, name) for name in table.cells}
        # A log kept for SARSA has a next action, which is no part of the state.
        return {name: pair for name, pair in pairs.items() if pair[1] not in (None, "next_action")}
    by_heading = {heading_key(heading): name for name, heading in table.headings.items()}
    states = {}
    for label in map(str, listed):
        name = _find(table, label) or by_heading.get(heading_key(label))
        if name is None or name in states:
            raise InvalidArgument(
                f"state_columns: {label!r} is listed twice, or is not among the columns: "
                f"{list(table.headings.values())}"
            )
        states[name] = (label, _with_partner(table, name)[1])
    if len({partner is None for _, partner in states.values()}) > 1:
        raise InvalidArgument("state_columns: only some have a column for the next state")
    return states


def _check_none_left(table: NamedTable, used: set[str | None], has_state: bool) -> None:
    ours = {name for name in usual_names(_KIND) if name != "state" and not name.startswith("next_")}
    left = [
        table.headings[name]
        for name, cells in table.cells.items()
        if name not in used | ours | {"next_action"}
        and not all(map(is_blank, [cells] if np.isscalar(cells) or cells is None else cells))
    ]
    if not has_state:
        raise InvalidArgument(
            "there is no state. Each variable needs two columns, such as x and next_x, and "
            "columns={'next_x': NAME} renames one; or, if the log has one row a step, list them: "
            f"state_columns={left}"
        )
    if left:
        raise InvalidArgument(
            f"these columns are not understood: {left}. A state variable needs two, such as x and "
            f"next_x, and columns={{OURS: THEIRS}} renames one. To go on without them, pass "
            f"ignore={left}"
        )


def find_log_columns(
    log: Table, state_columns: Sequence[str], columns: Renames, ignore: Ignored
) -> LogColumns:
    """Refuses a filled column that plays no part and is not bookkeeping."""
    table = name_columns(table_items(log), _KIND, columns, ignore, also=None)
    states = _states(table, state_columns)
    used = {*states, *(partner for _, partner in states.values())}
    # A state called `weight` is only that, but a state called `cost` is also what is paid.
    roles = [
        role
        for role in _ROLES
        if role in table.cells
        and (role not in used or heading_key(table.headings[role]) in ("reward", "cost"))
    ]
    _check_none_left(table, used, bool(states))
    if ("reward" in roles) == ("cost" in roles):
        raise InvalidArgument("there must be a reward or a cost column, and not both")
    if "probability" in roles and "weight" in roles:
        both = " and ".join(str(table.headings[role]) for role in ("probability", "weight"))
        raise InvalidArgument(f"both {both} would weight the rows; pass over one with ignore")
    parts = [", ".join(str(table.headings[name]) for name in states) + " as the state"]
    return LogColumns(
        {label: table.cells[name] for name, (label, _) in states.items()},
        {label: table.cells[partner] for label, partner in states.values() if partner},
        {role: table.cells[role] for role in roles},
        {name: table.cells[name] for name in table.cells.keys() & {"time", "date", "id"} - used},
        "; ".join(parts + [f"{table.headings[role]} as {role}" for role in roles]),
    )
