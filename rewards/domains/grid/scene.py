"""The grid world's player, as data: one or two episodes, each a film and a track for every agent."""

from typing import Any

from rewards.analysis.names import readable
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores
from rewards.core.spec.spec import Spec
from rewards.domains.grid.events import Event
from rewards.domains.grid.narration import narrate
from rewards.views import panel, player
from rewards.workspace.drafts import Params


def has_map(run: Run, episode: int) -> bool:
    return run.domain == "grid" and run.ids[episode][0] in run.frames


def payload(scores: Scores, baseline: Scores, original: Spec, followed: list[int], view: Params) -> player.Payload:
    """`followed` has the position of one agent for each episode on screen."""
    run = scores.run
    panes, tracks, positions = [], list[dict[str, Any]](), list[int]()
    for episode, _ in (run.ids[it] for it in followed):
        film = player.frames(run, episode)
        members = [at for agent in film["profiles"] if (at := run.position(episode, agent)) is not None]
        panes.append(
            {"title": f"Episode {episode}", "film": film, "tracks": [len(tracks) + it for it in range(len(members))]}
        )
        tracks += [
            {**player.track(scores, baseline, at), **_agent(run, at, film), "pane": len(panes) - 1} for at in members
        ]
        positions += members
    data = {
        "panel": panel.payload(scores, baseline, original, sorted(set(positions))),
        "clip": [run.name, run.origin, run.ids[followed[0]][0]],
        "start": player.start(view),
        "followed": [run.ids[it][1] for it in followed],
        "heat": next(reversed(view.get("heat", [])), ""),
    }
    return data, {"lanes": [], "legend": {}, "tracks": tracks, "panes": panes}


def _agent(run: Run, position: int, film: dict[str, Any]) -> dict[str, Any]:
    agent = str(run.ids[position][1])
    labels = [readable(run.episodes[name].iloc[position]) for name in ("policy", "profile") if name in run.labels]
    kinds = {name: values[0][1][4] for name, values in film["tracks"].get("monsters", {}).items()}
    events = [narrate([Event(*event) for event in step.get(agent, [])], kinds) for step in film["events"]]
    return {
        "agent": agent,
        "name": readable(agent),
        "role": labels[0] if len(labels) > 1 else f"{readable(agent)}, {labels[0].lower()}",
        "about": ", ".join(labels),
        "events": events,
        "clock": [],
    }
