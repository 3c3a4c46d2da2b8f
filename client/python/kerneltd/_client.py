"""The entry point: a connection to one server."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ._api import Message, enum_value, greek_values, new
from ._chains import pricing as _chain
from ._chains.known_markets import KnownMarkets
from ._chains.results import ChainPrices
from ._chains.scenarios import scenario_fields
from ._chains.table import ChainTable, Reading
from ._connection import Connection, FilePath, Tls
from ._errors import InvalidArgument
from ._inputs.columns import Ignored, Renames
from ._inputs.tables import Table
from ._inputs.times import Date, Points, Time
from ._job import Job
from ._model import Model
from ._problems import Problem, Solver, option, train_request
from ._smile import HestonLike, JumpsLike

# Under the message limits that proxies have by default.
_IMPORT_CHUNK_BYTES = 1 << 19
_PAGE_SIZE = 1000


class Client:
    """A connection to a KernelTD server. Thread-safe; the first call connects.

    `address`, `token` and `tls` default to the KTD_* variables that `ktd` reads, and the address
    then to 127.0.0.1:50051. A token goes without TLS only to this machine, unless `plaintext` is
    set. `timeout` is the deadline of each call. A call that finds the server unavailable is
    repeated for `retry_for` seconds, if repeating it is safe.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: Tls | None = None,
        plaintext: bool = False,
        timeout: float = 300,
        retry_for: float = 2,
    ) -> None:
        self._connection = Connection(address, token, tls, plaintext, timeout, retry_for)

    def __repr__(self) -> str:
        return f"<kerneltd.Client {self._connection.address}>"

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def submit(
        self,
        name: str,
        problem: Problem | Mapping[str, Any] | FilePath,
        *,
        solver: Solver | None = None,
        constants: Mapping[str, float] | None = None,
        request_id: str | None = None,
    ) -> Job:
        """Queues a job, whose model becomes a new version of `name`.

        `problem` comes from `option` or `recorded`, or is a TrainRequest in its JSON form: a dict
        such as {"markov": {...}}, or a file. `constants` replaces some of a Markov problem's. The
        same `request_id` never trains twice; one is made up if there is none, so that retries are
        safe.
        """
        request = train_request(problem, solver, constants)
        request.model = name
        request.request_id = request_id or request.request_id or uuid.uuid4().hex
        return Job(self._connection, self._connection.call("Train", request))

    def train(
        self,
        name: str,
        problem: Problem | Mapping[str, Any] | FilePath,
        *,
        solver: Solver | None = None,
        constants: Mapping[str, float] | None = None,
        request_id: str | None = None,
        progress: bool | None = None,
    ) -> Model:
        """Submits a job and waits for its model; see `submit` and Job.wait."""
        job = self.submit(name, problem, solver=solver, constants=constants, request_id=request_id)
        return job.wait(progress=progress)

    def train_option(
        self, name: str, *, solver: Solver | None = None, progress: bool | None = None, **terms: Any
    ) -> Model:
        """Short for train(name, option(**terms))."""
        return self.train(name, option(**terms), solver=solver, progress=progress)

    def job(self, job_id: str | int) -> Job:
        request = new("JobRequest", id=str(job_id))
        return Job(self._connection, self._connection.call("GetJob", request))

    def jobs(self, model: str = "", state: str | None = None) -> Iterator[Job]:
        """Yields jobs, newest first."""
        wanted = None if state is None else enum_value("JobState", state)
        for page in self._pages("ListJobs", new("ListJobsRequest", model=model, state=wanted)):
            yield from (Job(self._connection, job) for job in page.jobs)

    def model(self, name: str, version: int = 0) -> Model:
        """Returns this version, or by default the one that is newest now."""
        request = new("ModelRequest", model=name, version=version)
        return Model(self._connection, self._connection.call("GetModel", request))

    def models(self, name: str = "") -> Iterator[Model]:
        """Yields the newest version of every model, or every version of the one named."""
        for page in self._pages("ListModels", new("ListModelsRequest", model=name)):
            yield from (Model(self._connection, model) for model in page.models)

    def import_model(self, name: str, file: bytes) -> Model:
        """Publishes what Model.export returned as a new version of `name`. Never retried."""
        chunks = [
            new("ModelChunk", data=file[start:start + _IMPORT_CHUNK_BYTES])
            for start in range(0, len(file) or 1, _IMPORT_CHUNK_BYTES)
        ]
        chunks[0].model = name
        return Model(self._connection, self._connection.call_once("ImportModel", iter(chunks)))

    def delete_model(
        self,
        name: str,
        *,
        version: int | None = None,
        keep_newest: int | None = None,
        all_versions: bool = False,
    ) -> list[int]:
        """Returns the versions deleted. Never retried."""
        if (version is not None) + (keep_newest is not None) + all_versions != 1:
            raise InvalidArgument("give exactly one of version, keep_newest and all_versions")
        request = new(
            "DeleteModelRequest",
            model=name,
            version=version,
            keep_newest=keep_newest,
            all_versions=all_versions or None,
        )
        return list(self._connection.call_once("DeleteModel", request).deleted_versions)

    def price_chain(
        self,
        chain: Table,
        *,
        spot: float | None = None,
        rate: float | None = None,
        volatility: float | None = None,
        dividend_yield: float = 0.0,
        valuation_date: Date | None = None,
        dividends: Points | None = None,
        proportional_dividends: Points | None = None,
        rate_curve: Points | None = None,
        volatility_curve: Points | None = None,
        dividend_yield_curve: Points | None = None,
        heston: HestonLike = None,
        jumps: JumpsLike = None,
        markets: Table | None = None,
        exercise: str | int | None = None,
        exercise_from: Time | None = None,
        greeks: str | Iterable[str] = (),
        scenarios: Table | None = None,
        tolerance: float | None = None,
        calibrate: str | None = None,
        progress: bool | None = None,
        columns: Renames = None,
        ignore: Ignored = (),
        date_order: str | None = None,
        decimal: str | None = None,
    ) -> ChainPrices:
        """Prices many options, storing nothing. A bad row does not stop the others.

        `chain` is a DataFrame, or a dict of columns in which a single value stands for a whole
        column. It has the columns of `ktd chain`, under their names or a vendor's; `columns` maps
        our names to any others, and `ignore` lists columns to pass over. The market, as in
        `option`, `exercise` and `exercise_from` fill only what the rows leave blank. `date_order`
        ("dmy" or "mdy") and `decimal` ("point" or "comma") settle what the text leaves in doubt.

        `markets` gives each underlying its own: a DataFrame with a row for each, or a dict of dicts
        of the market's arguments. `scenarios` is a table such as `scenario_grid` returns, or a list
        of dicts. `tolerance` is a share of each strike. Progress shows as in Job.wait.
        `calibrate` is the `model` of Client.calibrate.
        """
        defaults = dict(
            spot=spot, rate=rate, volatility=volatility, dividend_yield=dividend_yield,
            valuation_date=valuation_date, dividends=dividends,
            proportional_dividends=proportional_dividends, rate_curve=rate_curve,
            volatility_curve=volatility_curve, dividend_yield_curve=dividend_yield_curve,
            heston=heston, jumps=jumps,
        )
        reading = Reading(exercise, exercise_from, columns, ignore, date_order, decimal)
        table = ChainTable(chain, KnownMarkets(defaults, markets), reading)
        common = dict(
            greeks=greek_values(greeks), scenarios=scenario_fields(scenarios), tolerance=tolerance
        )
        if calibrate is not None:
            common["calibrate"] = enum_value("SmileModel", calibrate)
        return _chain.price_chain(self._connection, table, common, progress)

    def calibrate(self, chain: Table, model: str = "heston", **arguments: Any) -> ChainPrices:
        """Fits "heston", "merton" or "bates" to one underlying's quotes, and prices them by it.

        Each row has a price or a volatility. The other arguments are those of price_chain, but for
        the dynamics. The result has the parameters in `calibration`, and each quote's error in
        volatility points in `error_points`.
        """
        return self.price_chain(chain, calibrate=model, **arguments)

    def _pages(self, method: str, request: Message) -> Iterator[Message]:
        request.page_size = _PAGE_SIZE
        while True:
            page = self._connection.call(method, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
