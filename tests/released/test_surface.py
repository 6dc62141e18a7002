"""The released surface. Add to these lists; never take from them."""

import argparse
import inspect
import re
from pkgutil import resolve_name

import pytest

import rewards
from rewards.cli.main import COMMANDS
from rewards.workspace.desk import Desk
from scripts.browser import ROOT

KNOBS = "--set --mute"
CODE = "--code --download"
OUTPUT = "-o --output --overwrite"
FLAGS = {
    "app": f"--spec {CODE} --port --host --no-browser --read --project",
    "score": f"--spec {CODE} {KNOBS} --where --advantage --per --format --read --dask",
    "spec": f"{CODE} {KNOBS} --format --read",
    "audit": f"--spec {CODE} {KNOBS} --where --fail-on --format --read --dask",
    "hunt": f"--spec {CODE} {KNOBS} --env-arg --outcome --recorded --seconds --steps --seed --mend --cores"
    f" --format {OUTPUT} --read",
    "fit": f"--spec {CODE} {KNOBS} --where --outcome --prefer --order --lock --format --read --dask",
    "compare": f"--spec {CODE} {KNOBS} --where --outcome --by --per --format --read --dask",
    "export": f"--to --spec {CODE} {KNOBS} --read",
    "report": f"--spec {CODE} {KNOBS} --where --baseline --compare --story --texts {OUTPUT} --read --dask"
    " --no-step-data",
    "import": f"--spec {CODE} {OUTPUT} --read --dask",
    "simulate": f"--spec {CODE} {KNOBS} --episodes --seed {OUTPUT} --read --size --steps"
    " --bars --capital --spread --hard-stop",
    "measure": f"--language-model --encoder --detector --calibrate --rescale-similarity --note {OUTPUT} --read",
    "train": f"--spec {CODE} {KNOBS} --baseline --seconds --steps --seeds --seed --episodes"
    f" --env-arg --format {OUTPUT}",
}
# `name=` has a default, and after `*` an argument goes by name.
CALLS = {
    "load": "source read= * dask=",
    "score": "run spec= * mute=",
    "audit": "run spec=",
    "fit": "run spec= * outcome= prefer= lock=",
    "hunt": "source spec= * env_args= recorded= seconds= steps= seed= mend= cores=",
    "compare": "run specs * outcome= by= per=",
    "report": "run spec= output= * baseline= compare= story= texts= step_data= overwrite=",
    "export": "run spec= * to=",
    "desk": "run spec=",
    "Run": "steps spec= * labels= outcomes=",
    "Run.save": "self folder * overwrite=",
    "Spec.load": "source",
    "Spec.parse": "text",
    "Spec.set": "self knobs",
    "Spec.mute": "self buckets",
    "Spec.to_toml": "self",
    "Spec.save": "self path * overwrite=",
    "Scores.steps": "self episode agent=",
    "Scores.plot": "self kind= episode= agent=",
    "Recorder": "path * spec= labels= frames= flush_seconds=",
    "Recorder.wrap": "self env",
    "Recorder.wrap_rewards": "self functions weights= * group_size=",
    "Recorder.step": "self reward info= * done= env=",
    "Recorder.frame": "self pixels",
    "Recorder.end": "self * env= finished=",
    "Recorder.flush": "self",
    "Recorder.close": "self",
    "SpecReward": "env spec",
    "domains.trading.TradingEnv": "reward= * capital= spread= hard_stop= days=",
    "domains.grid.GridEnv": "reward= settings=",
    "domains.grid.Settings": "size= max_steps= agents= hunger_every= chest_share= monster_share= kit= skills=",
}
PAGES = ["tune", "breakdown", "replay", "audit", "compare", "fit", "hunt", "train", "present", "runs"]


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    COMMANDS[command].describe(parser := argparse.ArgumentParser(add_help=False))
    assert {flag for action in parser._actions for flag in action.option_strings} == set(FLAGS[command].split())


def test_the_docs_name_every_command_flag_and_function():
    docs = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    assert list(COMMANDS) == list(FLAGS)
    assert [it for it in " ".join(FLAGS.values()).split() if it not in docs and it != "--output"] == []
    assert [it for it in rewards.__all__ if f"rewards.{it}" not in (ROOT / "docs/commands.md").read_text()] == []


@pytest.mark.parametrize("name", CALLS)
def test_calls(name):
    """Each call that worked still binds, with all its arguments and with the fewest."""
    signature = inspect.signature(resolve_name(f"rewards.{name}"))
    placed, _, named = (it.split() for it in CALLS[name].partition("*"))
    assert list(signature.parameters)[: len(placed)] == [it.rstrip("=") for it in placed]
    signature.bind(*placed, **{it.rstrip("="): None for it in named})
    signature.bind(*(it for it in placed if not it.endswith("=")))


def test_results(sample):
    finding, fitted = rewards.audit(sample, "trading-as-written")[0], rewards.fit(sample, prefer=[("momentum", "idle")])
    attributes = [
        (sample, "spec steps episodes notes"),
        (sample.spec, "name knobs bounds"),
        (rewards.score(sample), "returns logged outcome advantages buckets terms notes alignment"),
        (rewards.desk(sample), "spec baseline scores"),
        (finding, "rule severity terms message evidence fix as_json"),
        (finding.fix, "knobs order apply"),
        (finding.evidence[0], "episode agent step"),
        (fitted, "spec knobs changes alignment conflicts notes"),
        (fitted.alignment, "before after held_out interval"),
    ]
    assert [name for it, names in attributes for name in names.split() if not hasattr(it, name)] == []
    assert issubclass(rewards.RewardError, ValueError)


def test_pages():
    assert set(PAGES) <= set(re.findall(r'PAGES / "(\w+)\.py"', (ROOT / "app.py").read_text()))


def test_a_link_still_means_what_it_meant():
    link = {
        "run": ["grid"],
        "spec": ["grid-rlrlgym"],
        "set": ["equip=0.02"],
        "per": ["team"],
        "base_set": ["equip=1.0"],
    }
    desk = Desk.at(link)
    assert (desk.spec.knobs["equip"], desk.setting.baseline.spec.knobs["equip"], desk.per) == (0.02, 1, "team")
    assert desk.params == link
