"""What every plot starts from."""

from typing import Any

import numpy as np
from matplotlib import pyplot

from .._inputs.tables import Floats
from .._model import Model

Axes = Any


def plain(text: str) -> str:
    """Keeps Matplotlib from reading a user's name as mathematics."""
    return text.replace("$", r"\$")


def labelled_axes(ax: Axes | None, title: str, xlabel: str, ylabel: str) -> Axes:
    """Returns `ax`, or the axes of a new figure."""
    if ax is None:
        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(title=plain(title), xlabel=plain(xlabel), ylabel=plain(ylabel))
    return ax


def values_along(model: Model, name: str, count: int, most_integers: int | None = None) -> Floats:
    """Returns up to `count` even values across a variable's box, or else its trained region."""
    names = model.state_names or [f"spot_{i + 1}" for i in range(len(model.trained_region))]
    variables = model.description.get("markov", {}).get("state", [])
    variable = variables[names.index(name)] if variables else {}
    low, high = model.trained_region[names.index(name)]
    low, high = variable.get("min", low), variable.get("max", high)
    if not variable.get("integer"):
        return np.asarray(np.linspace(low, high, count))
    high = high - 1 if variable.get("periodic") else high
    even = np.linspace(np.ceil(low), np.floor(high), most_integers or count)
    return np.asarray(np.unique(even.round()))
