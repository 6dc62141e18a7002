"""One colour for each bucket, on every page."""

from rewards.core.scoring.scoring import Scores
from rewards.core.spec.schema import ADJUSTMENT, UNEXPLAINED

# Okabe and Ito's colour-blind-safe set, with the yellow darkened for white pages, then four of Paul Tol's.
PALETTE = (
    *("#1f80c0", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#c5b800"),
    *("#7766cc", "#aa4499", "#44aa99", "#999933"),
)
GREYS = {ADJUSTMENT: "#8793a5", UNEXPLAINED: "#a39a90"}
NEUTRAL = "#7f8796"


def bucket_colors(*scores: Scores) -> dict[str, str]:
    """A colour for each bucket of some scores of one run: the current ones, and perhaps then the baseline's.

    Colours go by order in the run's own spec first, so that switching specs does not repaint a bucket.
    """
    specs = [scores[0].run.own_spec, *(scored.spec for scored in reversed(scores))]
    names = dict.fromkeys(bucket for spec in specs if spec for bucket in spec.program.buckets)
    return {name: PALETTE[index % len(PALETTE)] for index, name in enumerate(names)} | GREYS
