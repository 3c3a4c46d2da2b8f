"""Client of the KernelTD pricing and stochastic control service.

    client = kerneltd.Client("127.0.0.1:50051")
    put = client.train_option("put", right="put", strike=100, expiry=1, exercise_count=12,
                              spot=100, rate=0.05, volatility=0.2)
    put.price([90, 100, 110]).price
"""

from importlib.metadata import version as _version

from ._chains.results import ChainPrices, Total
from ._chains.scenarios import scenario_grid
from ._client import Client
from ._connection import Tls
from ._errors import Error, InvalidArgument, NotFound, OutOfRange, Unavailable
from ._job import Job
from ._logs.recorded import recorded
from ._model import Model
from ._problems import Problem, Solver, option
from ._regions import ExerciseRegions
from ._results import Evaluation, Prices
from ._simulation import Paths, Simulation
from ._smile import Calibration, Heston, Jumps

__version__ = _version("kerneltd")

__all__ = [
    "Calibration",
    "ChainPrices",
    "Client",
    "Error",
    "Evaluation",
    "ExerciseRegions",
    "Heston",
    "InvalidArgument",
    "Job",
    "Jumps",
    "Model",
    "NotFound",
    "OutOfRange",
    "Paths",
    "Prices",
    "Problem",
    "Simulation",
    "Solver",
    "Tls",
    "Total",
    "Unavailable",
    "option",
    "recorded",
    "scenario_grid",
]
