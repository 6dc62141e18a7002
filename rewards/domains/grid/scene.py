"""The grid world's replay, as data: one or two episodes, each a film and a track for every agent."""

from typing import Any

from rewards.analysis.names import readable
from rewards.core.run.run import Run
from rewards.domains.grid.events import Event
from rewards.domains.grid.narration import narrate
from rewards.views import panel, player
from rewards.views.data import Payload, last_value
from rewards.views.scenes import ReplayRequest, ReplayScene

_KIND = 4  # where a monster's kind stands among the values that a film keeps of it


class GridScene(ReplayScene):
    """The map, with every agent on it. Each episode on screen has a pane, which follows one agent."""

    component = "arena"
    takes_beside = True

    def can_show(self, run: Run, episode: int) -> bool:
        """Only an episode that was filmed has a map."""
        return run.ids[episode][0] in run.frames

    def payload(self, request: ReplayRequest) -> Payload:
        """The data for web/arena.js."""
        run, scores, baseline = request.run, request.scores, request.baseline
        followed = [run.ids[position] for position in (request.episode, request.beside) if position is not None]
        panes: list[dict[str, Any]] = []
        tracks: list[dict[str, Any]] = []
        on_screen: set[int] = set()
        for pane, (episode, _) in enumerate(followed):
            film = player.frames(run, episode)
            positions = [run.position(episode, agent) for agent in film["profiles"]]
            members = [position for position in positions if position is not None]
            track_numbers = list(range(len(tracks), len(tracks) + len(members)))
            panes.append({"title": f"Episode {episode}", "film": film, "tracks": track_numbers})
            for member in members:
                tracks.append({**player.track(scores, baseline, member), **_agent(run, member, film), "pane": pane})
            on_screen.update(members)
        data = {
            "panel": panel.payload(scores, baseline, request.original, sorted(on_screen)),
            "clip": [run.name, run.origin, run.ids[request.episode][0]],
            "start": last_value(request.view, "step"),
            "followed": [agent for _, agent in followed],
            "heat": last_value(request.view, "heat") or "",
        }
        return data, {"lanes": [], "legend": {}, "tracks": tracks, "panes": panes}

    def duel_side(self, bulk: dict[str, Any], agent: str | None) -> dict[str, Any]:
        """The film and everyone's role in it, with the track of `agent` alone."""
        tracks = bulk["tracks"]
        return {
            "film": bulk["panes"][0]["film"],
            "roles": [(track["agent"], track["about"]) for track in tracks],
            "images": [],
            "track": next(track for track in tracks if track["agent"] == agent),
        }


SCENE = GridScene()


def _agent(run: Run, position: int, film: dict[str, Any]) -> dict[str, Any]:
    """What to call the agent at a position, and what it did on each step, in words."""
    agent = str(run.ids[position][1])
    labels = [readable(run.episodes[name].iloc[position]) for name in ("policy", "profile") if name in run.labels]
    monster_kinds = {}
    for monster, changes in film["tracks"].get("monsters", {}).items():
        _, first_values = changes[0]
        monster_kinds[monster] = first_values[_KIND]
    events = [narrate([Event(*event) for event in step.get(agent, [])], monster_kinds) for step in film["events"]]
    return {
        "agent": agent,
        "name": readable(agent),
        "role": labels[0] if len(labels) > 1 else f"{readable(agent)}, {labels[0].lower()}",
        "about": ", ".join(labels),
        "events": events,
        "clock": [],
    }
