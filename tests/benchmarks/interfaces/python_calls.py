"""Prints the best seconds of a call through the package, and of the same call through a bare stub.

interfaces_benchmark runs it: ADDRESS FEATURE REQUEST_FILE [INPUT_FILE [KTD_FLAG...]]. The stub
sends the request's bytes and leaves the reply's unread.
"""

import sys
import time
import timeit
from pathlib import Path

import grpc
import kerneltd
import numpy as np
from kerneltd._api import METHODS, new, short_names

LEAST_LAPS = 3
RACE_SECONDS = 0.2
LAP_SECONDS = 0.002

address, feature, request_file, *words = sys.argv[1:]
sent = Path(request_file).read_bytes()
client = kerneltd.Client(address)
options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
channel = grpc.insecure_channel(address, [*options, ("SingleThreadedUnaryStream", 1)])


def stub(name):
    return getattr(channel, METHODS[name].shape)(METHODS[name].path)


def bare_call(name):
    call = stub(name)
    return METHODS[name].request.FromString(sent), lambda: call(sent)


def read_table(path):
    import pandas

    return pandas.read_csv(path)


def train():
    (request, submit), wait = bare_call("Train"), stub("WaitJob")

    def bare():
        job = METHODS["Train"].response.FromString(submit())
        wait(new("JobRequest", id=job.id).SerializeToString())

    if not request.HasField("recorded"):
        return lambda: client.train(request.model, words[0]), bare
    table, discount = read_table(words[0]), request.recorded.discount
    return lambda: client.train(request.model, kerneltd.recorded(table, discount=discount)), bare


def price():
    request, bare = bare_call("Price")
    model = client.model(request.model)
    spots = np.frombuffer(request.spots).reshape(-1, len(model.trained_region)).squeeze()
    at = request.at.years if request.HasField("at") else None
    greeks = [list(short_names("Greek"))[greek - 1] for greek in request.greeks]
    return lambda: model.price(spots, at=at, greeks=greeks, approximate=request.approximate), bare


def regions():
    request, bare = bare_call("GetExerciseRegions")
    return client.model(request.model).exercise_regions, bare


def evaluate():
    request, bare = bare_call("Evaluate")
    model, states = client.model(request.model), np.frombuffer(request.states)
    return lambda: model.evaluate(states, gradient=request.include_gradient), bare


def simulate():
    request, bare = bare_call("Simulate")
    model, states = client.model(request.model), np.frombuffer(request.states)
    return lambda: model.simulate(states, paths=request.paths, kept_paths=request.kept_paths), bare


def chain():
    (_, bare), table = bare_call("PriceChain"), read_table(words[0])
    terms, shifts = {}, {}
    for name, text in (flag.removeprefix("--").split("=") for flag in words[1:]):
        if name.endswith("_shifts"):
            shifts[name[:-1]] = [float(shift) for shift in text.split(",")]
        else:
            read = {"spot": float, "rate": float, "markets": read_table}.get(name, str)
            terms[name] = read(text)
    if shifts:
        terms["scenarios"] = kerneltd.scenario_grid(**shifts)
    call = client.calibrate if "model" in terms else client.price_chain
    assert not any(call(table, **terms).error)
    return lambda: call(table, **terms), bare


def export():
    request, bare = bare_call("ExportModel")
    return client.model(request.model).export, lambda: list(bare())


def import_():
    chunk, call = METHODS["ImportModel"].request.FromString(sent), stub("ImportModel")
    name, file = chunk.model, chunk.data
    return lambda: client.import_model(name, file), lambda: call(iter([sent]))


def listing():
    request, bare = bare_call("ListModels")
    return lambda: list(client.models(request.model)), bare


runs = globals()[feature]()
repeats = max(1, int(LAP_SECONDS / min(timeit.repeat(runs[1], number=1, repeat=2))))
laps = []
end = time.monotonic() + RACE_SECONDS
while len(laps) < LEAST_LAPS or time.monotonic() < end:
    laps.append([timeit.timeit(run, number=repeats) / repeats for run in runs])
print(*np.min(laps, axis=0))
