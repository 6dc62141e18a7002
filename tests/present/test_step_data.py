"""A report's sliders that need per-step data: what goes in, what its author is told, and what stays fixed."""

import base64
import json
import struct

import numpy as np
import pandas as pd
import pytest

import rewards
from rewards.reports.offline import document, step_data
from rewards.reports.story.model import Scene, Story
from tests.drag.in_node import in_node
from tests.present.helpers import SPEC, driving, embedded, packed_in

# As web/report.js sets each view up. It gives the mixer's returns, and those of each replay's episodes.
MOVE = """
const report = unpack(new Uint8Array(Buffer.from(data.report, "base64")));
function shown({ data: { panel }, recipe }, matrix, count) {
  const store = new Store(() => {}, () => {});
  store.update({ ...panel, recipes: { basis: "report", get: () => recipe } }, true);
  store.local = new Map(Object.entries(data.moved));
  const totals = store.totals(matrix, count, store.coefficients());
  return { totals, known: store.known(matrix), notice: store.notice, positions: matrix.source.positions };
}
const replay = (part, { tracks, matrix, cards } = part.bulk.clip) =>
  tracks ? shown(part, tracks[0].matrix, tracks[0].steps.length) : shown(part, matrix, cards.length);
const { mixer, replays } = report;
return [shown(mixer, mixer.bulk.matrix, mixer.bulk.ids.length), replays.map((part) => replay(part))];
"""


def page_on(run, *scenes, texts=False, **options):
    story = Story(scenes=list(scenes or [Scene(view="parts")]))
    return document.html(run, run.spec, run.spec, run.spec, story, texts=texts, **options)


def moved_in(page, moved):
    return in_node({"Store": "store.js"}, MOVE, {"report": base64.b64encode(packed_in(page)).decode(), "moved": moved})


def fixed_in(part):
    return {knob["name"]: knob["whyFixed"] for knob in part["data"]["panel"]["knobs"] if knob["locked"]}


def holds_number(page, number):
    return struct.pack("<d", number) in packed_in(page) or repr(number) in embedded(page) + page


@pytest.mark.parametrize("name", ["text", "robot", "grid"])
def test_with_every_slider_moved_a_samples_mixer_and_replays_are_pythons(name):
    run = rewards.load(name)
    moved = {knob: 0.9 * value for knob, value in run.spec.knobs.items() if knob != "discount" or not run.one_step}
    mixer, replays = moved_in(page_on(run), moved)
    scores = rewards.score(run, run.spec.set(moved))
    assert mixer["totals"] == pytest.approx(scores.returns[run.ranked].tolist(), abs=1e-8)
    assert len(replays) > 1
    for replay in replays:
        positions = [int(position) for position in replay["positions"]]
        paid = scores.returns.iloc[positions] if run.one_step else scores.steps(*run.ids[positions[0]]).sum(axis=1)
        assert replay["totals"] == pytest.approx(paid.tolist(), abs=1e-8)
        assert replay["notice"] == mixer["notice"] == ""


def test_the_author_is_told_and_can_leave_the_steps_out(cli, tmp_path):
    steps = pd.DataFrame({"episode": np.repeat(range(12), 2), "metres": np.arange(24) + 0.0625, "arrived": 1})
    rewards.Run(steps, rewards.Spec.parse(SPEC)).save(tmp_path / "run")
    told = "So that 2 more sliders can move, the report holds 1 kB of per-step data: the values of metres, "
    for flags in ([], ["--no-step-data"]):
        _, _, err = cli("report", tmp_path / "run", "-o", tmp_path / "it.html", "--overwrite", *flags)
        page = (tmp_path / "it.html").read_text(encoding="utf-8")
        assert (told in err) == ("on 24 steps. To leave it out, add --no-step-data." in err) == (not flags)
        assert holds_number(page, 7.0625) == (not flags)  # of an episode that is not replayed
        fixed = dict.fromkeys(["limit", "discount"] if flags else [], step_data.LEFT_OUT)
        assert fixed_in(json.loads(embedded(page))["mixer"]) == fixed
        assert (step_data.LEFT_OUT in page) == bool(flags)


def test_where_no_slider_needs_the_steps_none_go_in():
    run = rewards.Run(
        pd.DataFrame({"episode": ["a", "b"], "x": [1, 3]}),
        rewards.Spec.parse('params.k = 2\nterms.t.formula = "x / k"'),
    )
    told = []
    page = page_on(run, tell=told.append)
    assert told == []
    assert moved_in(page, {"k": 4})[0]["totals"] == [0.25, 0.75]
    assert "can't be worked out" in moved_in(page, {"k": 0})[0]["notice"]


def test_past_its_size_it_follows_a_sample_of_whole_groups_and_says_so(monkeypatch):
    monkeypatch.setattr(step_data, "MIXER_BYTES", 20_000)
    episodes = np.repeat(np.arange(200), 50)
    table = pd.DataFrame({"episode": episodes, "group": episodes % 50, "arrived": 1})
    run = rewards.Run(table.assign(metres=np.random.default_rng(0).normal(2, 1, 10_000)), rewards.Spec.parse(SPEC))
    told = []
    page = page_on(run, tell=told.append)
    assert "That is a sample" in told[0]
    assert "only a sample of it" in page
    mixer, replays = moved_in(page, {"limit": 3})
    known = np.array(mixer["known"], dtype=bool)
    assert mixer["notice"] == f"On a sample of {known.sum()} of 200 episodes."
    assert 20 <= known.sum() <= 50  # an episode's 50 random numbers take over 400 bytes
    assert np.isin(known.reshape(4, 50).sum(axis=0), [0, 4]).mean() > 0.95
    expected = rewards.score(run, run.spec.set({"limit": 3})).returns[known]
    assert np.array(mixer["totals"])[known] == pytest.approx(expected.to_numpy())
    assert {replay["notice"] for replay in replays} == {""}
    assert moved_in(page, {"progress": 3})[0]["notice"] == ""


def test_an_episode_too_long_to_hold_fixes_its_sliders(monkeypatch):
    monkeypatch.setattr(step_data, "MIXER_BYTES", 2000)
    table = pd.DataFrame({"metres": np.random.default_rng(0).normal(2, 1, 3000), "arrived": 1})
    page = page_on(rewards.Run(table, rewards.Spec.parse(SPEC)))
    assert fixed_in(json.loads(embedded(page))["mixer"]) == dict.fromkeys(["limit", "discount"], step_data.TOO_LARGE)


def test_knobs_of_code_and_of_scenes_that_python_draws_are_fixed_with_the_reason():
    def reach(metres, beyond=2.0):
        return metres > beyond

    run = driving().replace(spec=rewards.Spec.from_functions([reach]))
    report = json.loads(embedded(page_on(run, Scene(view="findings", sliders=["reach"]))))
    assert fixed_in(report["mixer"]) == {"reach.beyond": step_data.NEEDS_PYTHON}
    assert fixed_in(report["scenes"][0]) == {"reach": step_data.SCENE_NEEDS_PYTHON}


def test_a_threshold_that_the_outcome_shares_is_fixed():
    spec = rewards.Spec.parse(SPEC.replace('"arrived"', '"fast"') + '[signals.fast]\nformula = "metres > limit"')
    assert fixed_in(json.loads(embedded(page_on(driving().replace(spec=spec))))["mixer"]) == {
        "limit": step_data.IN_OUTCOME
    }


@pytest.mark.parametrize("texts", [False, True])
def test_no_text_gets_into_the_file_through_a_recipe(texts):
    spec = """
        params = { most = 2, slack = 0.5, pick = 1 }
        [terms]
        short = { when = 'words(completion) <= most and "secret" in completion' }
        near = { when = 'abs(number(extract(completion, "secret: (.*)")) - 90000) < slack' }
        either = { formula = 'len(where(pick > 0, completion, "secret"))' }
    """
    table = pd.DataFrame({"episode": list("abc"), "completion": ["secret: 91234.5", "secret: 90000", "a secret too"]})
    page = page_on(rewards.Run(table, rewards.Spec.parse(spec)), texts=texts)
    assert (b"secret" in packed_in(page) + page.encode()) == texts
    assert holds_number(page, 1234.5) == texts
    fixed = {"pick": step_data.NEEDS_PYTHON} | ({} if texts else {"slack": step_data.SPELLS_TEXTS})
    assert fixed_in(json.loads(embedded(page))["mixer"]) == fixed
    assert moved_in(page, {"most": 3})[0]["totals"] == [16, 15, 13]  # 1 + its length, and for b 1 more
