"""The questions that general code puts to each environment library."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from rewards.core.notes import Note
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec
    from rewards.io.building import Inferred
    from rewards.io.options import Options

BEYOND_WEIGHTS = (
    "Export the whole reward with --to python, or --to torch for a batched simulator, or pay the spec itself with "
    "rewards.SpecReward(env, spec)."
)


class Library:
    """Every library is asked about every log, and overrides only what it has an answer to."""

    kind: ClassVar[str | None] = None  # the `trainer.kind` of its specs, if they have an export of their own
    terms: ClassVar[Collection[str]] = ()  # as it names them in `info`
    weight_arguments: ClassVar[Mapping[str, str]] = {}  # terms that it logs weighted, and gym.make's argument for each
    untimed_terms: ClassVar[Collection[str]] = ()  # terms whose weights never hold a time step
    has_total: ClassVar[bool] = False  # whether its reward is more than a sum, and it computes the spec's `total`

    # Recording

    def describe(self, env: Any) -> dict[str, Any]:
        """What an unwrapped environment tells of its own weights, as entries of a recording's manifest."""
        return {}

    def weights_among(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Its weights among the arguments that a dataset says were given to gym.make."""
        return {}

    def ends_by_falling(self, env_id: str) -> bool:
        """Whether this is an environment of its own that ends an episode only when the body falls."""
        return False

    # Inferring a spec

    def whole_spec(self, run: Run, options: Options, outcome: str | None, facts: Mapping[str, Any]) -> Inferred | None:
        """The spec of a log of its own that general inference would get wrong. None for any other log.

        `facts` are what the file tells besides its steps: `env_id`, which may be None, and what `describe` gave.
        """
        return None

    def preferred_columns(self, columns: Collection[str]) -> list[str]:
        """Those of a log's columns that are its terms, and so are tried before others that fit as well."""
        return []

    def subtotals(self, columns: Collection[str]) -> list[str]:
        """Those of a log's columns that are named like terms, but are sums of some."""
        return []

    def completed_weights(self, columns: Collection[str], weights: dict[str, float]) -> dict[str, float] | None:
        """The fitted weights with those that follow from them, which makes the spec of its `kind`. Else None."""
        return None

    def notes_on(self, columns: Collection[str]) -> list[Note]:
        """What to know of a spec whose terms are these columns."""
        return []

    def renamed_arguments(self, arguments: list[str | None]) -> dict[str, str | None]:
        """Given each term's argument of gym.make, those that this environment calls otherwise, or lacks (None)."""
        return {}

    # Exporting

    def gymnasium_code(self, spec: Spec, weights: dict[str, float], env: str) -> str:
        """Python that makes the environment with `weights`, for a spec of its `kind`. `env` is the id, as code."""
        raise NotImplementedError

    def settled_arguments(self, spec: Spec, arguments: dict[str, float], env_id: str | None) -> dict[str, float]:
        """What to give gym.make, given the weights of a spec of no `kind`. Raise if it would not pay the spec."""
        return dict(arguments)

    def argument_remarks(self, spec: Spec, env_id: str | None) -> list[str]:
        """What else to change, for a spec of no `kind`: comments to stand above the call of gym.make."""
        return []
