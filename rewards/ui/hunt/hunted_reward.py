"""The reward that was hunted, as a job saves it, to tell whether the one on the desk is still that."""

from functools import lru_cache

from pydantic import BaseModel

from rewards.analysis.changes import changes
from rewards.core.spec.spec import Spec
from rewards.training.packing import called_digests
from rewards.training.tasks.registered import chosen_outcome


class HuntedReward(BaseModel):
    """A spec's text and knobs, and the versions of the functions that it calls. Reading it runs no code."""

    texts: list[str]  # as it was given, and with the outcome that the hunt chose if it named none
    knobs: dict[str, float]
    digests: dict[str, str]

    @classmethod
    def of(cls, spec: Spec, judged_as: Spec) -> "HuntedReward":
        texts = list(dict.fromkeys([spec.to_toml(), judged_as.to_toml()]))
        return cls(texts=texts, knobs=dict(spec.knobs), digests=called_digests(spec))

    def differs_only_in_knobs(self, spec: Spec) -> bool:
        """Whether some values of its knobs make `spec` pay the same, and aim at the same outcome. A name is nothing."""
        if spec.knobs.keys() != self.knobs.keys() or called_digests(spec) != self.digests:
            return False
        reset = spec.set(self.knobs)
        return any(it.model.outcome == spec.model.outcome and not changes(it, reset) for it in map(_parsed, self.texts))

    def lacks_outcome_of(self, spec: Spec) -> bool:
        """Whether `spec` has a chosen outcome, and another than the hunt was given."""
        return chosen_outcome(spec) not in (None, chosen_outcome(_parsed(self.texts[0])))

    def is_same_as(self, spec: Spec) -> bool:
        return spec.knobs == self.knobs and self.differs_only_in_knobs(spec)


@lru_cache(8)
def _parsed(text: str) -> Spec:
    return Spec.parse(text)
