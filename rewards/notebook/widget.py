"""The app's mixer and player as an anywidget. The browser's half is `ui/web/notebook/desk.js`."""

import json
from typing import Any

import anywidget
import traitlets

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.scoring.scoring import Scores, score
from rewards.core.spec.spec import Reward, Spec
from rewards.notebook import screens
from rewards.views import assets
from rewards.views.data import Params
from rewards.views.drag import following
from rewards.views.drag.following import RowSource
from rewards.workspace import actions


class DeskWidget(anywidget.AnyWidget):
    """What `rewards.desk` gives. `spec` and `baseline` may be read, set and observed."""

    _esm = assets.bundle("notebook")

    spec = traitlets.Any()
    baseline = traitlets.Any()

    # The browser numbers its actions, and keeps each here until `_shown` says that it has been applied.
    # They are state and not messages, since marimo reruns the cells that read a widget when its state changes.
    _outbox = traitlets.List(traitlets.Dict()).tag(sync=True)
    _shown = traitlets.Unicode().tag(sync=True)  # JSON
    _bulk = traitlets.Bytes().tag(sync=True)  # apart, since a weight's move does not change it
    _styles = traitlets.Unicode(assets.styles("notebook")).tag(sync=True)
    _font = traitlets.Unicode(assets.font() or "").tag(sync=True)

    def __init__(self, run: Run, spec: Reward | None = None) -> None:
        self.run = run
        self._original = score(run, spec).spec
        self._view: Params = {}
        self._sources: list[RowSource] = []
        self._applied = 0
        self._is_applying = False
        super().__init__(spec=self._original, baseline=self._original)
        self._show()
        self.observe(self._on_new_reward, ["spec", "baseline"])
        self.observe(self._on_actions, "_outbox")
        self.on_msg(self._send_recipe)

    @property
    def scores(self) -> Scores:
        """The run under the reward as it stands."""
        return score(self.run, self.spec)

    @traitlets.validate("spec", "baseline")
    def _scored(self, proposal: dict[str, Any]) -> Spec:
        """A reward that can't score the run is refused, and the last one stays."""
        return score(self.run, proposal["value"]).spec

    def _on_new_reward(self, _change: object) -> None:
        if not self._is_applying:
            self._show()

    def _on_actions(self, _change: object) -> None:
        problem = ""
        self._is_applying = True
        try:
            for action in self._outbox:
                if action["number"] > self._applied:
                    self._applied = action["number"]
                    try:
                        self._apply(action)
                    except RewardError as error:
                        problem = f"That change was not made: {error}"
        finally:
            self._is_applying = False
            self._show(problem)

    def _apply(self, action: dict[str, Any]) -> None:
        if action["type"] == "replay":
            position = self.run.position_of(action["episode"], action["agent"])
            screens.turn_to(self._view, self.run, position)
        elif action["type"] == "reset":
            self.spec = self.baseline
        elif action["type"] == "pin":
            self.baseline = self.spec
        elif (edited := actions.edited(self.spec, action)) is not None:
            self.spec = edited
        else:
            actions.change_view(self._view, action)

    def _show(self, problem: str = "") -> None:
        shown, bulk = screens.screen(self.scores, score(self.run, self.baseline), self._original, self._view)
        self._sources = []
        packed = assets.pack(bulk, self._sources)
        shown |= {"applied": self._applied, "problem": problem, "isEdited": self.spec != self.baseline}
        shown["basis"] = str(hash(following.basis(self._sources)))
        with self.hold_sync():
            self._bulk, self._shown = packed, json.dumps(shown, allow_nan=False)

    def _send_recipe(self, _widget: object, asked: dict[str, Any], _buffers: object) -> None:
        """Without a recipe the drag comes here step by step, which tells of any error."""
        try:
            answer = following.answer(self._sources, asked["knobs"])
        except RewardError:
            answer = None
        self.send({"id": asked["id"]}, [] if answer is None else [assets.pack(answer)])

    def __repr__(self) -> str:
        return f"<Desk of {self.run.name!r} under {self.spec.name!r}>"
