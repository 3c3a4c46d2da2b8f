"""One table of logs, run against ktd and Python alike."""

import csv
import io
import re

import kerneltd
import numpy as np
import pandas as pd
import pytest

TABLE = [(0, 0, 0, 5, 5), (0, 0, 1, 5, 5), (0, 1, 1, 10, 10), (1, 0, 0, 8, -1), (1, 0, 1, 2, -1),
         (1, 1, 0, 1, 2), (1, 1, 1, 9, 2)]
# The best policy has v0 = 10 + 0.9 v1 and v1 = -1 + 0.9 (0.8 v0 + 0.2 v1).
TABLE_VALUE = 10 + 0.9 * 6.2 / 0.172


def table(header, total):
    return header + "".join(f"/{s},{a},{to},{n / total},{r}" for s, a, to, n, r in TABLE)


# A log with / between its lines, the options, a state, and its value under a discount of 0.9.
ACCEPTED = [
    *((f"x,action,reward,next_x,{end}/0,go,1,1,0/1,go,1,0,1", {}, [0], 1.9)
      for end in ("dones", "Terminals", "is_terminal", "terminated")),
    ("obs,actions,rewards,new_obs,dones/0,0,1,1,False/1,0,1,,True", {}, [0], 1.9),
    ("s,a,r,sp,done/0,0,1,1,0/1,0,1,0,1", {}, [0], 1.9),
    ("s,a,r,s',done/0,0,1,1,0/1,0,1,0,1", {}, [0], 1.9),
    ("Current State,Reward,Next State,Done/0,1,1,no/1,1,0,yes", {}, [0], 1.9),
    (",episode,t,time,x,reward,nextX,done/0,1,0,9,0,1,1,0/1,1,1,9,1,1,0,1", {}, [0], 1.9),
    # Being cut off is no end.
    ("x,reward,next_x,done,truncated/0,1,1,0,0/1,1,0,1,1", {}, [0], 10),
    ("x,reward,next_x,done,terminated/0,1,1,0,0/1,1,0,1,0", {}, [0], 10),
    # A variable may have a name that usually means something else.
    ("t,cost,next_t,done/0,1,1,0/1,1,2,1", {}, [0], 1.9),
    ("weight,r,cost,next_weight,next_r,done/0,0,1,1,1,0/1,1,1,2,2,1", {}, [0, 0], 1.9),
    ("x,action,reward,next_x,next_action/0,a,1,0,a", {}, [0], 10),
    ("x,gain,after,end,note/0,1,1,0,a/1,1,0,1,b",
     {"columns": {"reward": "gain", "next_x": "after", "terminal": "end"}, "ignore": ["note"]},
     [0], 1.9),
    (table("state,action,next_state,probability,reward", 10), {}, [0], TABLE_VALUE),
    (table("from_state,action,to_state,count,reward", 1), {}, [0], TABLE_VALUE),
    ("obs,reward,next_obs/[ 0.5 -2. ],1.25,[1.5 3. ]/[1.5 3. ],2,[1.5 3. ]", {}, [0.5, -2], 19.25),
    ('s,reward,next_s/"(0,False)",1,"(1,True)"/"(1,True)",2,"(1,True)"', {}, [0, 0], 19),
    ('s,reward,next_s/"(array([0., 1e-3], dtype=float32), {})",1,[1 2]/'
     '"[np.int64(1), np.int64(2)]",2,"tensor([[1., 2.]])"', {}, [0, 0.001], 19),
    ("obs,reward,next_obs,done/[0.],[1.],[1.],[False]/[1.],tensor(1.),[0.],tensor(True)",
     {}, [0], 1.9),
    ("x,reward,next_x,done/0,1,1,NA/1,1,0,1", {}, [0], 1.9),
    ('x,reward,next_x,probability/0,"$1,000.50",0,25%/0,-333,0,75%', {}, [0], 3.75),
    *((log, {"state_columns": ["x"]}, [0], 3.75) for log in (
        "episode,step,x,reward,done/1,0,0,1.5,0/1,1,1,2.5,1/2,0,1,2.5,1",
        "episode,step,x,reward,done/b,0,1,2.5,1/a,1,1,2.5,1/c,0,0,1.5,0/a,0,0,1.5,0/c,1,1,9,0",
        "step,x,reward,done/1,0,1.5,0/2,1,9,0/1,0,1.5,0/2,1,2.5,1",
        "x,reward,done,truncated/0,1.5,0,0/1,9,0,1/1,2.5,1,0",
        "x,action,reward,done/0,go,1.5,0/1,go,2.5,0/1,,,1",
        "x,reward,done,is_first/0,1.5,0,1/1,9,0,0/1,2.5,1,1",
        "id,date,x,reward,done/1,2027-01-04,0,1.5,0/2,2027-01-05,1,2.5,1/3,2027-01-04,1,2.5,1",
    )),
]

REFUSED = [
    ("x,fuel,reward,next_x,fuel_after/0,0,0,0,1", {}, "not understood: .*fuel.*fuel_after.*ignore"),
    ("x,reward,next_x,finished/0,1,1,0", {}, "not understood: .*finished"),
    ("x,reward,next_x,next_state/0,1,1,0", {}, "not understood: .*next_state"),
    ("x,y,reward/0,0,1/1,1,1", {}, "state_columns=.*x.*y"),
    ("x,y,reward/0,0,1/1,1,1", {"state_columns": ["x"]}, "not understood: .*y"),
    ("x,reward/0,1/1,1", {"state_columns": ["z"]}, "state_columns: 'z'"),
    ("x,reward/0,1", {"state_columns": ["x"]}, "no episode has more than one row"),
    ("step,x,reward/0,0,1/1,1,1/3,0,1", {"state_columns": ["x"]}, "3.* follows 1"),
    ("step,x,reward/2,0,1/1,1,1/0,0,1", {"state_columns": ["x"]}, "1.* follows 2"),
    *((f"{name},x,reward/{first},0,1/{second},1,1", {"state_columns": ["x"]}, "not one path")
      for name, first, second in (("time", 10, 9), ("Date", "5 Jan 2027", "4 Jan 2027"),
                                  ("timestamp", "2027-01-05 09:30", "2027-01-04 16:00"),
                                  ("id", "ann", "ann"))),
    ("x,reward,cost,next_x/0,1,1,0", {}, "not both"),
    ("x,reward,next_x,probability,count/0,1,0,1,1", {}, "both probability and count"),
    ("x,reward,next_x,probability/0,1,0,-1", {}, "negative"),
    ("x,reward,next_x,probability/0,1,0,0.5/0,1,1,0.4/1,1,1,1", {}, "sum to 0.9 at x = 0"),
    ("x,reward,next_x/[1 2],1,[1 2]/[1 2 3],1,[1 2]", {}, "3 number"),
    ("x,reward,next_x/[1 ... 2],1,[1 2]", {}, r"\.\.\."),
    ("x,reward,next_x/0,1,0", {"ignore": ["y"]}, "'y' is not among"),
]


@pytest.fixture(params=["ktd", "python"])
def value_of(request, ktd, client, tmp_path, capsys):
    """Returns what was said on standard error, and the value, or None if the log is refused."""

    def by_ktd(log, options, state):
        path = tmp_path / "log.csv"
        path.write_text(log.replace("/", "\n"))
        words = [f"--column={ours}={theirs}" for ours, theirs in options.get("columns", {}).items()]
        words += [f"--{name}={','.join(options[name])}" for name in options.keys() - {"columns"}]
        trained = ktd("train", "log", path, "--discount=0.9", *words, check=False)
        if trained.returncode:
            return trained.stderr, None
        result = ktd("evaluate", "log", "--csv", "--state=" + ",".join(map(str, state)))
        return trained.stderr, float(next(csv.DictReader(result.stdout.splitlines()))["value"])

    def by_python(log, options, state):
        frame = pd.read_csv(io.StringIO(log.replace("/", "\n")))
        try:
            model = client.train("log", kerneltd.recorded(frame, discount=0.9, **options))
        except kerneltd.InvalidArgument as error:
            return str(error), None
        return capsys.readouterr().err, model.evaluate(state).value.item()

    return by_ktd if request.param == "ktd" else by_python


@pytest.mark.parametrize("log, options, state, value", ACCEPTED)
def test_reads_a_log_as_it_is(value_of, log, options, state, value):
    said, found = value_of(log, options, state)
    assert found == pytest.approx(value, abs=1e-3), said


@pytest.mark.parametrize("log, options, cause", REFUSED)
def test_refuses_by_name(value_of, log, options, cause):
    said, found = value_of(log, options, [0])
    assert found is None and re.search(cause, said), said


def test_says_what_it_read_and_counts_the_actions(value_of):
    log = "x,Actions,Rewards/0,hold,1/0,Hold.,1/0,hlod,1/0,1,1/0,1.0,1/0,sell,1"
    said, _ = value_of(log, {"state_columns": ["x"]}, [0])
    assert said.partition(": ")[2] == (
        "read x as the state; Actions as action; Rewards as reward. 5 transitions, 0 terminal; "
        "1 last row(s) give only a next state. Actions: hold (2), hlod (1), 1 (2)\n"
    )


def test_python_takes_arrays_as_they_are_kept(client):
    states = np.array([[0.5, -2], [1.5, 3]])
    log = {"observations": states, "next_observations": [states[1], states[1]],
           "actions": np.zeros((2, 1), int), "rewards": [1.25, 2], "terminals": False}
    model = client.train("arrays", kerneltd.recorded(log, discount=0.9))
    assert model.state_names == ["observations_0", "observations_1"]
    assert model.evaluate(states[0]).value == pytest.approx(19.25, abs=1e-3)
    with pytest.raises(kerneltd.InvalidArgument, match="rewards? has 3, not 2"):
        kerneltd.recorded(log | {"rewards": [1, 2, 3]}, discount=0.9)


def test_python_reads_a_named_index_as_a_column(client):
    log = pd.DataFrame({"episode": [1, 1, 2, 2], "x": [0, 0, 1, 1], "reward": [1, 1, 50, 50]})
    problem = kerneltd.recorded(log.set_index("episode"), discount=0.9, state_columns="x")
    assert client.train("indexed", problem).evaluate(0).value == pytest.approx(10, abs=1e-3)


def test_a_periodic_variable_wraps_in_the_log_and_in_queries(ktd, client, tmp_path):
    log = {"hour": [0, 1, 2], "reward": [1, 0, 0], "next_hour": [1, 2, 3]}
    model = client.train("day", kerneltd.recorded(log, discount=0.5, periodic={"hour": (0, 3)}))
    assert model.evaluate([0, 5]).value == pytest.approx([8 / 7, 4 / 7])
    assert client.import_model("copy", model.export()).evaluate(-1).value == pytest.approx(4 / 7)
    path = tmp_path / "day.csv"
    path.write_text("hour,reward,next_hour\n0,1,1\n1,0,2\n2,0,3\n")
    trained = ktd("train", "day", path, "--discount=0.5", "--periodic=hour=0:3").stdout
    assert "sampling_error" in trained and "extrapolation_error 0\n" in trained
    assert client.model("day").evaluate(5).value == pytest.approx(4 / 7)
    for period, cause in [("hour=3", "NAME=MIN:MAX"), ("day=0:3", "variables are hour")]:
        refused = ktd("train", "day", path, "--discount=0.5", f"--periodic={period}", check=False)
        assert cause in refused.stderr
