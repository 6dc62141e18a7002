"""Users keep specs and wrapped environments in their checkpoints. The files were written by an earlier release."""

import copy
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import gymnasium
import pandas as pd
import pytest

from rewards import RewardError, Run, Spec, load, score
from rewards.core.errors import located
from rewards.core.run.layout import RepeatedStep

# Both hold one spec: `alive` pays the reward, at a weight moved from 1 to 2, and `late` pays 3 from step 1 on.
FILES = Path(__file__).parent / "files"


def test_a_spec_that_an_earlier_release_pickled_loads_with_its_moved_knob():
    spec = pickle.loads((FILES / "spec.pickle").read_bytes())
    assert type(spec) is Spec
    assert (spec.source, spec.knobs["alive"]) == ("pole.toml", 2)
    assert spec.to_toml().startswith("# Upright pays.")
    assert score(Run(pd.DataFrame({"reward": [1.0, 1.0]})), spec).returns.tolist() == [2 + (2 + 3)]


def test_it_loads_before_anything_is_imported():
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).knobs['alive'])"
    assert subprocess.check_output([sys.executable, "-c", code, FILES / "spec.pickle"], text=True) == "2.0\n"


def test_an_env_spec_that_an_earlier_release_cloudpickled_makes_its_environment():
    env = gymnasium.make(pickle.loads((FILES / "env-spec.pickle").read_bytes()))
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(2)] == [2, 2 + 3]


def test_a_pickled_spec_names_no_class_but_its_own():
    names = [name for op, name, _ in pickletools.genops(pickle.dumps(Spec.load("grid"), 2)) if op.name == "GLOBAL"]
    assert names == ["rewards.core.spec.spec Spec"]


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda spec: pickle.loads(pickle.dumps(spec))])
def test_a_copy_of_a_logs_own_spec_still_carries_the_unexplained_reward(write, copied):
    run = load(write("log.csv", "reward_a,reward\n1,1.5\n"))
    assert score(run, copied(run.spec.set({"reward_a": 2}))).returns.tolist() == [2 + 0.5]
    assert score(run, copied(run.spec.mute("unexplained"))).returns.tolist() == [1]


@pytest.mark.parametrize(
    ("error", "code"), [(RewardError("no.", code="not-found"), "not-found"), (RepeatedStep("no."), "ambiguous")]
)
def test_an_error_keeps_its_code_and_place_between_processes(error, code):
    with pytest.raises(RewardError), located("log.csv"):
        raise error
    sent = pickle.loads(pickle.dumps(error))
    assert type(sent) is type(error)
    assert (str(sent), sent.code, sent.place, sent.cause) == ("log.csv: no.", code, "log.csv", "no.")
