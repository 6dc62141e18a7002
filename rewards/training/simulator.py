"""What the `simulate` command and the pages' forms need of a domain that can record its own scripted policies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from rewards.core.errors import RewardError

if TYPE_CHECKING:
    from rewards.core.run.run import Run
    from rewards.core.spec.spec import Spec
    from rewards.io.options import Options

OnEpisode = Callable[[int, int], object]  # told how many episodes are done, and of how many
SettingsT = TypeVar("SettingsT", bound=BaseModel)
OfferT = TypeVar("OfferT", "Flag", "FormField")


@dataclass(frozen=True)
class Flag:
    """Offers a setting as a flag of `rewards simulate`. No two domains may use one flag."""

    name: str  # with its dashes
    help: str  # as argparse takes it: %(default)s is the default, and %% a percent sign
    metavar: str | None = None


@dataclass(frozen=True)
class FormField:
    """Offers a number or a switch in the forms of the Runs and Train pages.

    `low` and `high` bound the form alone, and may be narrower than what the environment allows.
    """

    label: str
    low: float | None = None
    high: float | None = None
    step: float | None = None
    help: str | None = None


class OfferedSetting(NamedTuple, Generic[OfferT]):
    """One field of a simulator's settings, with the `Flag` or `FormField` that offers it."""

    name: str
    annotation: Any
    default: Any
    offer: OfferT


@dataclass(frozen=True)
class Simulation:
    """What to record, apart from the domain's own settings, and whom to tell on the way."""

    spec: "Spec"  # pays the logged reward, and becomes the run's own
    episodes: int
    seed: int
    on_episode: OnEpisode | None = None
    on_notes: Callable[[Iterable[str]], object] = lambda _notes: None  # told what was assumed in reading a file
    read: "Options" = field(default_factory=dict)  # reader settings, for a setting that names a file


@dataclass(frozen=True)
class Simulator(Generic[SettingsT]):
    """A domain's settings, and its way to record its scripted policies. `Domain.simulator` names one.

    Every field of `settings` has a default, which is what the domain's sample was recorded with. A field is offered
    wherever its `Annotated` type has a `Flag` or a `FormField`. Values out of range are for `record` to refuse, with
    a `RewardError`.

    A simulator is loaded just to draw a form, so `record` should import the environment only when it is called.
    """

    settings: type[SettingsT]
    record: Callable[[SettingsT, Simulation], "Run"]
    sample_episodes: int  # as many as the sample has: the command's default
    form_episodes: int  # the form's default: few enough to wait for

    def offered(self, kind: type[OfferT]) -> list[OfferedSetting[OfferT]]:
        """The settings that have a `Flag`, or those that have a `FormField`, in the order of their definition."""
        return [
            OfferedSetting(name, info.annotation, info.default, offer)
            for name, info in self.settings.model_fields.items()
            for offer in info.metadata
            if isinstance(offer, kind)
        ]


def check_simulation(episodes: int, seed: int, *, most: int) -> None:
    """Refuse a negative seed, and a number of episodes that is not from 1 to `most`."""
    if not 1 <= episodes <= most:
        raise RewardError(f"the number of episodes must be from 1 to {most:,}, not {episodes:,}.", code="bad-value")
    if seed < 0:
        raise RewardError(f"the seed must be 0 or more, not {seed}.", code="bad-value")
