"""`rewards.desk`, which needs anywidget only once it is called."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from rewards.core.errors import RewardError
from rewards.core.run.run import Run
from rewards.core.spec.spec import Reward

if TYPE_CHECKING:
    from rewards.notebook.widget import DeskWidget


def desk(run: Run, spec: Reward | None = None) -> "DeskWidget":
    """Tune and Replay as a widget for JupyterLab or marimo. Its `.spec` is the reward as the sliders have it.

    `spec`, by default the run's own, is where the sliders start, and the baseline. Setting `.spec` moves them.

    >>> import rewards
    >>> desk = rewards.desk(rewards.load("trading"))
    >>> desk.spec = desk.spec.set({"trim": 0.2})
    >>> desk.scores.spec.knobs["trim"], desk.baseline.knobs["trim"]
    (0.2, 1.0)
    """
    if find_spec("anywidget") is None:
        cause = "the widget needs anywidget. In the Reward Desk folder, run: pip install '.[notebook]'."
        raise RewardError(cause, code="missing-extra")
    from rewards.notebook.widget import DeskWidget

    return DeskWidget(run, spec)
