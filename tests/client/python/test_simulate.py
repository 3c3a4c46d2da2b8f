import json
import urllib.request

import kerneltd
import matplotlib
import numpy as np
import pandas as pd
import pytest
from kerneltd import plots
from support import PUT, ROOT, running_server, table

matplotlib.use("Agg")


@pytest.fixture(scope="module")
def server():
    with running_server("--http_listen=127.0.0.1:0", "--in_flight_bytes=200000000") as running:
        yield running


@pytest.fixture(scope="module")
def swing(client):
    return client.train("swing", ROOT / "examples/swing.json")


@pytest.fixture(scope="module")
def savings(client):
    return client.train("savings", ROOT / "examples/savings.json")


def test_every_interface_gives_the_same_simulation(swing, ktd, server):
    result = swing.simulate([[0, 5], [0.5, 10]], paths=3000, seed=7, step=10)
    assert (result.paths, result.steps) == (3000, 41)
    assert (np.abs(result.mean_return - result.value) < 4 * result.standard_error).all()
    words = ["swing", "--state=0,5,0.5,10", "--paths=3000", "--seed=7", "--step=10", "--csv"]
    printed = pd.DataFrame(table(ktd("simulate", *words))).astype(float)
    pd.testing.assert_frame_equal(printed.iloc[:, 2:], result.to_frame())
    url = f"http://{server.http_address}/v1/json/simulate"
    body = {"model": "swing", "states": [0, 5, 0.5, 10], "paths": 3000, "seed": 7, "step": 10}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for request in (
        url + "?model=swing&state=0,5,0.5,10&paths=3000&seed=7&step=10",
        urllib.request.Request(
            url, json.dumps(body).encode(), {"Content-Type": "application/json"}
        ),
    ):
        assert json.load(opener.open(request))["mean_return"] == result.mean_return.tolist()


def test_kept_paths_add_up_to_their_returns(savings, ktd):
    starts = pd.DataFrame({"job": [0, 2], "assets": [1.0, 4.0]}, index=["poor", "rich"])
    result = savings.simulate(starts, steps=30, paths=50, kept_paths=3, returns=True)
    assert list(result.to_frame().index) == ["poor", "rich"]
    kept = result.kept_paths
    assert kept.states.shape == (2, 3, 31, 2) and not kept.ended.any()
    assert kept.states[1, :, 0].tolist() == [[4, 2]] * 3
    assert (kept.reward * kept.discount).sum(axis=-1) == pytest.approx(result.returns[:, :3])
    assert result.returns.mean(axis=-1) == pytest.approx(result.mean_return)
    assert kept.controls[:, :, :-1] == pytest.approx(
        savings.evaluate(kept.states[:, :, :-1]).controls
    )
    words = ["savings", "-", "--steps=30", "--paths=50", "--kept_paths=3", "--csv"]
    printed = pd.DataFrame(table(ktd("simulate", *words, input=starts.to_csv(index=False))))
    printed = printed.replace("", "nan").astype(float)
    pd.testing.assert_frame_equal(printed, kept.to_frame(), check_dtype=False)


def test_paths_that_end_are_padded(client):
    state = [{"name": "step", "next": "step - 1", "min": 0, "max": 3, "integer": True}]
    problem = {"state": state, "actions": [{"name": "on"}], "cost": "1", "discount": 1}
    model = client.train("count", {"markov": problem | {"terminal_when": "step == 0"}})
    kept = model.simulate([1, 2], kept_paths=1).kept_paths
    np.testing.assert_array_equal(kept.reward, [[[1, 0, np.nan]], [[1, 1, 0]]])
    assert kept.action.tolist() == [[[0, -1, -1]], [[0, 0, -1]]] and kept.ended.all()
    frame = kept.to_frame()
    assert frame["step"].tolist() == [1, 0, 2, 1, 0] and frame["cost"].sum() == 3
    assert frame["simulated_step"].tolist() == [0, 1, 0, 1, 2]
    alone = model.simulate(3)
    assert (alone.paths, alone.mean_return, alone.standard_error) == (1, 3, 0)


def test_the_long_run_average_is_compared_with_the_gain(client):
    queue = client.train("queue", ROOT / "examples/queue.json")
    result = queue.simulate(3, paths=100, steps=500)
    assert result.value == queue.summary["gain"]
    assert abs(result.mean_return + result.remainder - result.value) < 4 * result.standard_error


def test_refusals_name_their_cause(client, swing, ktd):
    for arguments, cause in [
        ({"paths": 0}, "paths is 0"),
        ({"steps": 0}, "steps is 0"),
        ({"paths": -1}, "SimulateRequest"),
        ({"paths": 2, "kept_paths": 3}, "only 2 paths"),
        ({"paths": 2**32 - 1}, "states times paths"),
    ]:
        with pytest.raises(kerneltd.InvalidArgument, match=cause):
            swing.simulate([0, 5], **arguments)
    with pytest.raises(kerneltd.OutOfRange, match="horizon"):
        swing.simulate([0, 5], step=52)
    with pytest.raises(kerneltd.OutOfRange, match="rights") as refusal:
        swing.simulate([[0, 5], [0, 50]])
    assert refusal.value.row == 1
    with pytest.raises(kerneltd.InvalidArgument, match="one step"):
        swing.simulate({"log_price": [0], "rights": [5], "t": [3]})
    refused = ktd("simulate", "swing", "-", input="log_price,rights,t\n0,5,3\n", check=False)
    assert "--ignore=t" in refused.stderr
    with pytest.raises(kerneltd.InvalidArgument, match="not a Markov problem"):
        client.train_option("put", **PUT).simulate(100)


def test_a_simulation_keeps_to_the_budget_and_its_deadline(savings, server):
    with pytest.raises(kerneltd.Error) as refusal:
        savings.simulate([2, 1], kept_paths=100_000)
    assert refusal.value.code == "RESOURCE_EXHAUSTED"
    with kerneltd.Client(server.address, timeout=1) as hurried:
        with pytest.raises(kerneltd.Error) as late:
            hurried.model("savings").simulate([2, 1], steps=10_000_000)
    assert late.value.code == "DEADLINE_EXCEEDED"
    assert savings.simulate([2, 1], steps=1).mean_steps == 1


def test_plots_of_paths_and_controls(savings, swing):
    result = savings.simulate([2, 1], steps=20, paths=4, kept_paths=4)
    ax = plots.paths(result, "consumption")
    assert len(ax.lines) == 4 and ax.get_ylabel() == "consumption"
    np.testing.assert_array_equal(ax.lines[2].get_ydata(), result.kept_paths.controls[2, :, 0])
    plots.paths(swing.simulate([0, 5], kept_paths=2), "action").figure.canvas.draw()
    with pytest.raises(kerneltd.InvalidArgument, match="kept_paths"):
        plots.paths(swing.simulate([0, 5]))

    ax = plots.controls(savings)
    assert [text.get_text() for text in ax.get_legend().texts] == ["job = 0", "job = 1", "job = 2"]
    assert (ax.lines[2].get_ydata() > ax.lines[0].get_ydata()).all()
    (line,) = plots.controls(savings, fixed={"job": 1}).lines
    assert line.get_ydata()[-1] == savings.evaluate([10, 1]).controls[0]
    with pytest.raises(kerneltd.InvalidArgument, match="no controls"):
        plots.controls(swing)
