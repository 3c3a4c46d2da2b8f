"""Describes a problem by a table of observed transitions."""

import collections
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._api import new
from .._errors import InvalidArgument
from .._inputs.columns import Ignored, Renames
from .._inputs.tables import Floats, Table, is_missing
from .._problems import Problem
from .cells import labels, matrix, numbers, per_row
from .columns import LogColumns, find_log_columns
from .episodes import Steps, find_steps


def _action_key(action: Any) -> Any:
    """The same for "Buy" and "buy.", and for 1 and "1.0"."""
    if not isinstance(action, str):
        return action
    text = action.strip().lower()
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", text) else text.removesuffix(".")


def _action_fields(cells: Any) -> dict[str, Any]:
    """Actions are numbered as they first appear."""
    spellings = dict.fromkeys(cells, 0)
    found: dict[Any, int] = {}
    names: list[str] = []
    for action in spellings:
        if is_missing(action):
            raise InvalidArgument("action: every row needs one")
        spellings[action] = found.setdefault(_action_key(action), len(names))
        if len(found) > len(names):
            names.append(str(action).strip())
    return {"actions": [spellings[action] for action in cells], "action_names": names}


def _state_fields(log: LogColumns, states: dict[str, Floats], steps: Steps) -> dict[str, Any]:
    names, now, after = [], [], []
    for name, own in states.items():
        width = own.shape[1]
        names += [f"{name}_{entry}" for entry in range(width)] if width > 1 else [name]
        partner = own
        if log.next_states:
            partner = per_row(matrix(log.next_states[name], name), f"next_{name}", len(own))
        if partner.shape[1] != width and not np.isnan(partner).all():
            raise InvalidArgument(f"{name} has {width} number(s), but its next {partner.shape[1]}")
        now.append(own[steps.rows])
        # Nothing follows a terminal step, so its next state may be blank. Its own stands in.
        blank = steps.terminal[:, None] & np.isnan(partner[steps.next_rows])
        after.append(np.where(blank, now[-1], partner[steps.next_rows]))
    return {
        "state_names": names,
        "states": np.hstack(now).ravel().tolist(),
        "next_states": np.hstack(after).ravel().tolist(),
    }


def _period(name: str, ends: Any) -> dict[str, Any]:
    if np.shape(ends) != (2,):
        raise InvalidArgument(f"periodic: {name} is {ends!r}, but it must be (min, max)")
    return {"name": name, "min": ends[0], "max": ends[1]}


def _describe(log: LogColumns, rows: int, fields: dict[str, Any]) -> str:
    steps = len(fields["terminal"])
    text = f"read {log.description}. {steps} transitions, {sum(fields['terminal'])} terminal"
    if steps < rows:
        text += f"; {rows - steps} last row(s) give only a next state"
    if "actions" in fields:
        counts = collections.Counter(fields["actions"])
        found = (f"{name} ({counts[i]})" for i, name in enumerate(fields["action_names"]))
        text += ". Actions: " + ", ".join(found)
    return "".join(letter if letter.isprintable() else " " for letter in text)


def recorded(
    transitions: Table,
    *,
    discount: float,
    state_columns: str | Sequence[str] = (),
    periodic: Mapping[str, tuple[float, float]] | None = None,
    columns: Renames = None,
    ignore: Ignored = (),
) -> Problem:
    """Describes a problem by observed transitions, from a DataFrame or a dict of columns.

    Each state variable has two columns, NAME and next_NAME, which may hold arrays. In a log with
    one row a step, list its one column in `state_columns`. The others are `reward` or `cost`, and
    optionally `action`, `terminal` and `probability`, under these or their usual names. `columns`
    maps our names to the table's. Any other column that is not bookkeeping must be in `ignore`.
    `periodic` gives the ends of each variable that wraps, as in {"angle": (-pi, pi)}.

    It says on standard error how the columns were read, and how often each action is taken.
    """
    listed = [state_columns] if isinstance(state_columns, str) else list(state_columns)
    log = find_log_columns(transitions, listed, columns, ignore)
    states = {name: matrix(cells, name) for name, cells in log.states.items()}
    rows = max(map(len, states.values()))
    if rows == 0:
        raise InvalidArgument("the table has no rows")
    states = {name: per_row(own, name, rows) for name, own in states.items()}
    gain = "reward" if "reward" in log.roles else "cost"
    gains = numbers(log.roles[gain], gain, rows)
    steps = find_steps(log, gains)

    fields = _state_fields(log, states, steps)
    fields |= {gain + "s": gains[steps.rows].tolist(), "terminal": steps.terminal.tolist()}
    for role in log.roles.keys() & {"probability", "weight"}:
        fields["weights"] = numbers(log.roles[role], role, rows)[steps.rows].tolist()
    if "action" in log.roles:
        fields |= _action_fields(labels(log.roles["action"], "action", rows)[steps.rows])
    fields["periodic"] = [_period(name, ends) for name, ends in (periodic or {}).items()]
    print("kerneltd: " + _describe(log, rows, fields), file=sys.stderr)
    return Problem(new("TrainRequest", recorded=fields | {"discount": discount}))
