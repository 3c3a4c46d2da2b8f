"""Describes a problem by a table of observed transitions."""

import re
from typing import Any

import numpy as np

from ._api import new
from ._errors import InvalidArgument
from ._problems import Problem
from ._tables import Table, find_column, floats, is_missing, plain_name, stack_columns

_NEXT = re.compile(r"next[\s_-]+(.+)|(.+?)[\s_-]+next", re.IGNORECASE)


def _next_columns(transitions: Table) -> dict[str, str]:
    """Maps the name of each state variable to that of its column after the step."""
    matches = [match for name in transitions if (match := _NEXT.fullmatch(str(name)))]
    columns = {match[1] or match[2]: match[0] for match in matches}
    # A log kept for SARSA has a next action, which is no part of the state.
    columns = {name: after for name, after in columns.items() if plain_name(name) != "action"}
    if not columns:
        raise InvalidArgument("each state variable needs two columns, such as x and next_x")
    return columns


def recorded(transitions: Table, *, discount: float) -> Problem:
    """Describes a problem by observed transitions, one to a row of a DataFrame or dict of columns.

    Each state variable has two columns, NAME and next_NAME. The others are `reward` or `cost`, and
    optionally `action` and `terminal`. Actions are numbered as they first appear.
    """
    columns = _next_columns(transitions)
    fields: dict[str, Any] = {
        "state_names": list(columns),
        "states": stack_columns(transitions, list(columns)).ravel().tolist(),
        "next_states": stack_columns(transitions, list(columns.values())).ravel().tolist(),
        "discount": discount,
    }
    for name in ("reward", "cost"):
        if (cells := find_column(transitions, name)) is not None:
            fields[name + "s"] = floats(cells, name).tolist()
    # Reinforcement-learning logs have other names for it. The last one found counts.
    for name in ("done", "terminated", "terminal"):
        if (cells := find_column(transitions, name)) is not None:
            ended = floats(cells, name)
            if not np.isin(ended, (0, 1)).all():
                raise InvalidArgument(f"{name}: every row must be true or false")
            fields["terminal"] = ended.astype(bool).tolist()
    if (cells := find_column(transitions, "action")) is not None:
        numbers: dict[Any, int] = {}
        fields["actions"] = [numbers.setdefault(action, len(numbers)) for action in cells]
        if any(is_missing(action) for action in numbers):
            raise InvalidArgument("action: every row needs one")
        fields["action_names"] = [str(action) for action in numbers]
    return Problem(new("TrainRequest", recorded=fields))
