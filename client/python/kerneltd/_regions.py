"""What Model.exercise_regions returns."""

import dataclasses
from typing import Any

import numpy as np

from ._api import Message
from ._inputs.arrays import DOUBLE
from ._inputs.tables import Floats
from ._results import fields_of, frame_of
from ._wire import read_fields

# The numbers of the fields of a Region, and of an Interval.
_YEARS, _SPOTS = 1, 2
_LOW, _HIGH = 1, 2


@dataclasses.dataclass(eq=False)
class ExerciseRegions:
    """Exercise at `years[i]` if the spot is between `low[i]` and `high[i]`.

    A time appears once for each such interval, or once with NaN if exercise is never best.
    """

    years: Floats
    low: Floats
    high: Floats

    def to_frame(self) -> Any:
        return frame_of(fields_of(self, ("years", "low", "high")), None)


def read_regions(reply: Message) -> ExerciseRegions:
    regions = reply.regions[:]
    # Here and below, a field that is zero is not sent.
    years = np.zeros(len(regions))
    intervals: list[bytes] = []
    # The region of each interval, and then each region that has none.
    owners: list[int] = []
    for number, rows, data in read_fields(regions):
        if number == _YEARS:
            years[rows] = data.view(DOUBLE)[:, 0]
        elif number == _SPOTS:
            owners += rows.tolist()
            flat, size = data.tobytes(), data.shape[1]
            intervals += [flat[size * index:size * (index + 1)] for index in range(len(rows))]
    owners += set(range(len(regions))).difference(owners)
    ends = np.zeros((2, len(owners)))
    ends[:, len(intervals):] = np.nan
    for number, rows, data in read_fields(intervals):
        if number in (_LOW, _HIGH):
            ends[number - _LOW, rows] = data.view(DOUBLE)[:, 0]
    order = np.argsort(owners, kind="stable")
    return ExerciseRegions(years[owners][order], *ends[:, order])
