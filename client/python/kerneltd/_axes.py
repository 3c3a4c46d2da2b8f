"""What every plot starts from."""

from typing import Any

from matplotlib import pyplot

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
