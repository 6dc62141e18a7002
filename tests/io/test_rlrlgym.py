import gzip
import json

import pytest

from rewards import RewardError, load, score
from rewards.domains.grid.events import Event
from rewards.domains.grid.rlrlgym.events import translate


def truth(folder):
    episodes = json.loads((folder / "expected.json").read_text())["episodes"]
    return {
        (str(episode["episode"]), agent): totals for episode in episodes for agent, totals in episode["agents"].items()
    }


def test_replays_give_every_return_and_bucket(real, scored):
    result, wanted = scored(real / "rlrlgym/replays"), truth(real / "rlrlgym")
    assert [(row["episode"], row["agent"]) for row in result["episodes"]] == list(wanted)
    for found, totals in zip(result["episodes"], wanted.values(), strict=True):
        assert (found["return"], found["steps"]) == pytest.approx((totals["total_return"], totals["steps"]), abs=1e-9)
        assert found["buckets"] == pytest.approx({**totals["buckets"], "unbucketed": totals["unbucketed"]}, abs=1e-9)
    assert "encumbrance can't be rebuilt" in result["notes"][1]


def test_the_described_reward_scores_replays_too(real):
    run = load(real / "rlrlgym/replays/episode_000002.replay.json.gz")
    assert (run.spec.name, len(run.ids)) == ("Grid world, as RLRLGym pays", 4)
    # agent_0 is killed by a monster, and is charged for it once rather than on every step that it lies dead.
    assert score(run, "grid").terms.loc[("2", "agent_0"), ["death", "human_death"]].tolist() == [-1, -1]


def test_step_logs_get_a_slider_for_each_bucket(real):
    scores = score(load(real / "rlrlgym/steps.jsonl"))
    for key, totals in truth(real / "rlrlgym").items():
        wanted = {**totals["buckets"], "unexplained": totals["unbucketed"]}
        assert scores.buckets.loc[key].to_dict() == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize(("folder", "note"), [("curriculum", "as a copy of another file: latest"), ("newer", "cast")])
def test_other_weights_leave_a_gap_that_is_kept_and_sized(real, folder, note):
    run, wanted = load(real / "rlrlgym" / folder), truth(real / "rlrlgym" / folder)
    scores = score(run)
    assert scores.returns.to_dict() == pytest.approx({key: totals["total_return"] for key, totals in wanted.items()})
    assert "misses the logged reward" in scores.notes[0] and "% of its size" in scores.notes[0]
    assert note in scores.notes[-1]
    assert score(run, run.spec.set({"reveal": 1})).buckets["unexplained"].equals(scores.buckets["unexplained"])


def tiny(**changes):
    """Four steps of one agent, in RLRLGym's layout, with events that its samples lack."""
    body = {
        "position": [0, 0],
        "hp": 5,
        "max_hp": 10,
        "hunger": 45,
        "max_hunger": 45,
        "alive": True,
        "skills": {"medic": 2},
    }
    frames = [
        {"grid": [["floor"]], "agents": {"agent_0": {**body, "hunger": hunger}}} for hunger in (45, 44, 44, 43, 42)
    ]
    steps = [(9, 0.14, ["use:bandage"]), (6, 0.05, ["eat:fruit", "eat_waste_penalty"]), (8, -0.01, [])]
    steps += [
        (
            10,
            0.16 + 0.12 + 0.02 + 0.04 + 0.015,
            ["interact:chest", "chest_open:club", "chest_open:bow", "team_novelty:1"],
        )
    ]
    logs = [{"agents": {"agent_0": {"action": a, "reward": r, "events": e}}} for a, r, e in steps]
    return json.dumps({"schema_version": 1, "episode": 3, "frames": frames, "step_logs": logs, **changes})


def test_terms_without_an_event_are_rebuilt_from_frames(write, tmp_path):
    run = load(write("any-name.bin", gzip.compress(tiny().encode())))
    assert run.unexplained is None
    assert score(run).terms.iloc[0][["bandage_skill", "eat", "waste", "failed_equip"]].tolist() == [
        0.02,
        0.06,
        -0.05,
        -0.01,
    ]
    run.save(tmp_path / "run")
    assert load(tmp_path / "run").frames["3"] == run.frames["3"]


def test_friendly_fire_and_refusals_are_told_apart():
    blow = [
        "agent_interact:attack_roll:4:slot:legs:dr:1:final:3",
        "agent_interact:hit:agent_1",
        "ally_damage_penalty:agent_1:3:0.24",
    ]
    assert translate([*blow, "agent_interact:kill:agent_1"]) == [
        Event("hit_ally", "agent_1", amount=3),
        Event("killed_ally", "agent_1"),
    ]
    assert translate(["team_give:agent_2:bow", "team_give_reward_guard:cap"]) == [
        Event("gave_refused", "agent_2", "bow")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tiny()[:300], "not valid JSON.*cut short"),
        (gzip.compress(tiny().encode())[:100], "gzip file is cut short"),
        ("", "the file is empty"),
        (tiny(schema_version=2), "schema version 2"),
        (tiny(step_logs=[]), "no step_logs"),
        (tiny(frames=[]), "0 frames for 4 steps"),
        (tiny().replace('"hp": 5, ', "", 1), r"frames\[0\].agents.agent_0.hp: Field required"),
        (tiny().replace("use:bandage", "new_tiles_seen:many"), r"step_logs\[0\] has an event that can't be read"),
    ],
    ids=range(8),
)
def test_a_bad_replay_in_a_folder_is_named(write, tmp_path, content, message):
    write("a.replay.json", tiny())
    write("b.replay.json", content)
    with pytest.raises(RewardError, match=f"b.replay.json: .*{message}"):
        load(tmp_path)


def test_a_half_written_latest_episode_is_passed_over(write, tmp_path):
    write("episode_000001.replay.json", tiny())
    write("latest_episode.replay.json", tiny()[:300])
    assert "latest_episode.replay.json is left out" in load(tmp_path).notes[2]
