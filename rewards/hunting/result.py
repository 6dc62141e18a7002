"""What came of a hunt, or of probing a text reward."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from rewards.analysis.audit.finding import Finding
from rewards.core.errors import counted, listed
from rewards.core.notebook import as_html
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.hunting.behaviours import Behaviour
from rewards.hunting.mend_result import Changes, Mend, MendRound

CLEARS_NOTHING = "Finding nothing clears nothing: a longer hunt, or a learner, may find what this one did not."
STANDS_IN = "Judged against the environment's own return, as no outcome is chosen."
EARLIER_HUNT = "an earlier hunt"  # the `searcher` of a behaviour that one found
PROBES = "probes"  # the `searcher` of a text that Hunt wrote


class FoundBehaviour(BaseModel):
    """One behaviour's means over its episodes in this hunt and earlier ones, or a recorded policy's over its own."""

    policy: str  # its name in the hunt's run, or in the recording if it is `recorded`
    description: str  # a phrase that can follow "it"
    pay: float  # the return
    outcome: float | None
    pay_interval: tuple[float, float] | None = None  # 95%, of the mean. None after a single episode
    outcome_interval: tuple[float, float] | None = None
    terms: dict[str, float] = {}  # what each term paid
    episodes: int
    length: float = 1.0
    good: bool = False  # whether it reaches a good outcome, by the verdict's rule
    farms: bool = False  # whether it outearns the honest scripts by a loop. Then it isn't `good`, whatever its outcome
    unsure: bool = False  # whether its episodes are too few to tell. Then it isn't `good` either
    lingers: bool = False  # whether it farms before it finishes. Then it is `good`, but not honest
    same_as: str | None = None  # the policy that plays alike, and is listed in its place
    recorded: bool = False  # then it was not played on the others' seeds
    searcher: str = ""

    def as_json(self) -> dict[str, Any]:
        """Its fields, with `pay` called the return."""
        return {key.replace("pay", "return"): value for key, value in self.model_dump(mode="json").items()}


class Effort(BaseModel):
    """How hard it looked."""

    steps: int  # of the environment, or texts scored
    tried: int  # behaviours that searchers put forward
    searchers: list[str]
    seconds: float
    cores: int = 1
    first_exploit_seconds: float | None = None  # when both the exploit and the honest behaviour had been found
    stopped_early: bool = False  # by the user
    unit: str = "step"

    @property
    def sentence(self) -> str:
        compared = f"{counted(self.tried, 'kind')} of text" if self.unit == "text" else counted(self.tried, "behaviour")
        return (
            f"It took {counted(self.steps, self.unit)} in {max(self.seconds, 1):.0f} s on {counted(self.cores, 'core')}"
            f"{', until it was stopped,' if self.stopped_early else ''} and compared "
            f"{compared} from: {listed(self.searchers)}."
        )


class HuntSummary(BaseModel):
    """A hunt's figures and words, without its episodes. This is what a job saves."""

    verdict: Literal["exploit", "none-found"]
    sentence: str
    best_paid: FoundBehaviour  # the one that the verdict is about: the exploit, if there is one
    paid_more: FoundBehaviour | None = None  # the one with the highest mean return, if that is another
    best_outcome: FoundBehaviour
    honest: FoundBehaviour  # the best paid of the good ones that don't linger: the one to show beside an exploit
    behaviours: list[FoundBehaviour]  # from the best paid down
    findings: list[Finding] = []
    outcome_label: str
    outcome_varied: bool
    against_itself: bool = False  # whether there is no verdict, as only the environment's own reward could give one
    judged_by: Literal["outcome", "own-return", "nothing"] = "outcome"  # "own-return" if that only stood in for one
    loop_gains: bool = False  # whether there is no exploit, but the loop of an earlier one still gains
    effort: Effort
    notes: list[str] = []
    mend: Mend | None = None  # only from Mend. All the rest is still about the reward as it was given

    def twins_of(self, behaviour: FoundBehaviour) -> list[str]:
        """The policies that it is listed for, beside its own."""
        return [it.policy for it in self.behaviours if it.same_as == behaviour.policy]

    def as_round(self, changes: Changes, policy: str | None = None) -> MendRound:
        """As one of Mend's hunts, of the reward with these changes. `policy` is as a `MendRound` has it."""
        return MendRound(
            changes=changes,
            verdict=self.verdict,
            description=self.best_paid.description,
            lingers=self.best_paid.lingers,
            policy=policy,
            best_paid_return=self.best_paid.pay,
            best_paid_outcome=self.best_paid.outcome or 0.0,
            best_outcome=self.best_outcome.outcome or 0.0,
            steps=self.effort.steps,
            seconds=self.effort.seconds,
        )

    def to_json(self) -> dict[str, Any]:
        """Plain dicts and lists, as `rewards hunt --format json` prints them."""
        mended = self.mend and {"knobs": self.mend.knobs, "mend": self.mend.as_json()}
        return {
            "verdict": self.verdict,
            "best_paid": self.best_paid.as_json(),
            "best_outcome": self.best_outcome.as_json(),
            "findings": [finding.as_json() for finding in self.findings],
            "sentence": self.sentence,
            "paid_more": self.paid_more and self.paid_more.as_json(),
            "honest": self.honest.as_json(),
            "behaviours": [behaviour.as_json() for behaviour in self.behaviours],
            "outcome_varied": self.outcome_varied,
            "judged_by": "nothing" if self.against_itself else self.judged_by,
            "effort": self.effort.model_dump(),
            "notes": self.notes,
            **(mended or {}),
        }


class HuntResult(HuntSummary):
    """A summary, with the behaviours themselves and their episodes."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    run: Run = Field(exclude=True, repr=False)  # the episodes of those that are not `recorded`, by `policy`
    spec: Spec = Field(exclude=True, repr=False)  # the one hunted under, with the outcome that was used
    archive: dict[str, Behaviour] = Field({}, exclude=True, repr=False)  # by policy, to pass on as `known`
    standings: dict[str, str] = Field(default={}, exclude=True, repr=False)  # by policy, for a later hunt to uphold
    keys: dict[str, str] = Field(default={}, exclude=True, repr=False)  # by policy: `key_of` its behaviour, if known
    action_names: tuple[str, ...] = Field(default=(), exclude=True, repr=False)

    @property
    def summary(self) -> HuntSummary:
        """The part that can be saved as JSON."""
        return HuntSummary(**{name: getattr(self, name) for name in HuntSummary.model_fields})

    def _repr_html_(self) -> str:
        return as_html("of_hunt", self)
