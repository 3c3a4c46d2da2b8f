"""Times the Python client against generated stubs. client_benchmark runs it: RACE ADDRESS."""

import importlib
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import grpc
import kerneltd
import numpy as np

ROOT = Path(__file__).resolve().parents[3]


def generated_messages():
    with tempfile.TemporaryDirectory() as folder:
        files = (ROOT / "proto").glob("kerneltd/v1/*.proto")
        subprocess.run(["protoc", f"-I{ROOT}/proto", f"--python_out={folder}", *files], check=True)
        kerneltd.__path__.append(f"{folder}/kerneltd")
        return importlib.import_module("kerneltd.v1.queries_pb2")


api = generated_messages()
client = kerneltd.Client(sys.argv[2])
options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
channel = grpc.insecure_channel(sys.argv[2], options)


def stub(method):
    request, response = getattr(api, method + "Request"), getattr(api, method + "Response")
    path = "/kerneltd.v1.QueryService/" + method
    return channel.unary_unary(path, request.SerializeToString, response.FromString)


def race(call, ours, laps):
    times = [[timeit.timeit(run, number=1) for run in (call, ours)] for _ in range(laps)]
    call_s, python_s = np.median(times, axis=0)
    print("call_s", call_s, "python_s", python_s, "python_ratio", python_s / call_s)


def one_spot():
    put, price = client.model("put"), stub("Price")
    race(
        lambda: price(api.PriceRequest(model="put", spots=[100.0])).price[0],
        lambda: put.price(100.0).price,
        laps=4000,
    )


# From here on the stub's request is built beforehand and its reply is left unread.


def million_spots():
    put, price = client.model("put"), stub("Price")
    spots = np.random.default_rng(0).uniform(60, 140, 1_000_000)
    request = api.PriceRequest(model="put", spots=spots.tolist())
    race(lambda: price(request), lambda: put.price(spots), laps=5)


def million_states():
    stock, evaluate = client.train("stock", ROOT / "examples/inventory.json"), stub("Evaluate")
    states = np.random.default_rng(0).uniform(0, 20, 1_000_000)
    request = api.EvaluateRequest(model="stock", states=states.tolist())
    race(lambda: evaluate(request), lambda: stock.evaluate(states), laps=3)


def chain():
    strikes, counts = np.linspace(70, 130, 20_000), 12 + np.arange(20_000) % 39
    table = dict(right="put", strike=strikes, expiry=1, exercise_count=counts, volatility=0.2)
    request = api.PriceChainRequest(market=dict(rate=0.05, assets=[dict(spot=100)]))
    for strike, count in zip(strikes, counts):
        contract = dict(right=1, strike=strike, expiry=dict(years=1), exercise_count=count)
        request.rows.add(contract=contract, volatility=0.2)
    price = stub("PriceChain")
    race(lambda: price(request), lambda: client.price_chain(table, spot=100, rate=0.05), laps=3)


globals()[sys.argv[1]]()
