"""Describes a problem by a table of observed transitions."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._api import new
from ._errors import InvalidArgument
from ._problems import Problem
from ._tables import Table, find_column, floats, is_missing, plain_name, stack_columns

_NEXT = re.compile(r"next[\s_-]+(.+)|(.+?)[\s_-]+next", re.IGNORECASE)


def _next_columns(transitions: Table) -> dict[str, str]:
    """Maps each state variable, in the order of its own column, to its column after the step."""
    names = [str(name) for name in transitions]
    columns = {}
    for match in filter(None, map(_NEXT.fullmatch, names)):
        wanted = match[1] or match[2]
        # A log kept for SARSA has a next action, which is no part of the state.
        if plain_name(wanted) != "action":
            alike = (name for name in names if plain_name(name) == plain_name(wanted))
            columns[wanted if wanted in names else next(alike, wanted)] = match[0]
    if not columns:
        raise InvalidArgument("each state variable needs two columns, such as x and next_x")
    for name, after in columns.items():
        if name not in names:
            raise InvalidArgument(f"{after!r} has no column for the state before it")
    return {name: columns[name] for name in names if name in columns}


def _terminal(transitions: Table) -> NDArray[np.bool_] | None:
    # Reinforcement-learning logs have other names for it.
    for name in ("terminal", "terminated", "done"):
        if (cells := find_column(transitions, name)) is not None:
            ended = floats(cells, name)
            if not np.isin(ended, (0, 1)).all():
                raise InvalidArgument(f"{name}: every row must be true or false")
            return ended.astype(bool)
    return None


def _action_fields(cells: Any) -> dict[str, Any]:
    """Letter case and spaces at either end do not tell two actions apart."""
    spellings = dict.fromkeys(cells, 0)
    numbers: dict[Any, int] = {}
    names: list[str] = []
    for action in spellings:
        if is_missing(action):
            raise InvalidArgument("action: every row needs one")
        key = action.strip().lower() if isinstance(action, str) else action
        spellings[action] = numbers.setdefault(key, len(names))
        if len(numbers) > len(names):
            names.append(str(action).strip())
    return {"actions": [spellings[action] for action in cells], "action_names": names}


def recorded(transitions: Table, *, discount: float) -> Problem:
    """Describes a problem by observed transitions, one to a row of a DataFrame or dict of columns.

    Each state variable has two columns, NAME and next_NAME. The others are `reward` or `cost`, and
    optionally `action` and `terminal`. Actions are numbered as they first appear. A terminal row's
    next state may be NaN.
    """
    columns = _next_columns(transitions)
    states = stack_columns(transitions, list(columns))
    next_states = stack_columns(transitions, list(columns.values()))
    fields: dict[str, Any] = {"state_names": list(columns), "discount": discount}
    if (ended := _terminal(transitions)) is not None:
        fields["terminal"] = ended.tolist()
        # The server reports columns that differ in length.
        if states.shape == next_states.shape == (ended.size, len(columns)):
            next_states = np.where(ended[:, None] & np.isnan(next_states), states, next_states)
    fields |= {"states": states.ravel().tolist(), "next_states": next_states.ravel().tolist()}
    for name in ("reward", "cost"):
        if (cells := find_column(transitions, name)) is not None:
            fields[name + "s"] = floats(cells, name).tolist()
    if (cells := find_column(transitions, "action")) is not None:
        fields |= _action_fields(cells)
    return Problem(new("TrainRequest", recorded=fields))
