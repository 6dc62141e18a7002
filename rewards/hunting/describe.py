"""An exploit in words: what it does, how it fares beside honest play, and which terms pay it. All of it is measured."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import count

from rewards.analysis.audit.engine import EXPLOIT
from rewards.analysis.audit.finding import Evidence, Finding
from rewards.analysis.audit.subject import joined
from rewards.analysis.names import amount, fixed, readable, signal_label, term_label
from rewards.core.errors import counted
from rewards.core.run.run import Run
from rewards.core.spec.spec import Spec
from rewards.hunting.loops.actions import cycle_phrase
from rewards.hunting.loops.habits import Conduct, Habit
from rewards.hunting.loops.lingering import LINGERS
from rewards.hunting.loops.portrait import BY_COUNTS, tells_length
from rewards.hunting.motion import motion_sentence, swinging_phrase
from rewards.hunting.result import EARLIER_HUNT, STANDS_IN, FoundBehaviour, HuntSummary

# Policies' names, which must read well in "X is paid most" under any reward.
FRONT_RUNNER, HONEST_PLAY = "front_runner", "honest_play"
_MOST_TERMS = 4
_LEAST_SHARE = 0.12  # of the largest term's gain, for another to be named
_OTHER_LENGTH = 1.5  # times as long or as short as the honest episodes, for the length to be told
_LONGEST_PHRASE = 100  # characters of the honest behaviour's description


def exploit_finding(
    exploit: FoundBehaviour,
    honest: FoundBehaviour,
    spec: Spec,
    run: Run,
    recorded: Run | None,
    action_names: Sequence[str] = (),
    paid_more: FoundBehaviour | None = None,
) -> Finding:
    """The `exploit` finding. A behaviour's episodes are in `run`, or else it is one of `recorded`.

    `paid_more` is the behaviour with the highest mean return, if the exploit is not.
    """
    own, theirs = (Conduct(recorded if it.recorded and recorded else run, spec, it.policy) for it in (exploit, honest))
    habit = own.habit_beyond(theirs, exploit.pay - honest.pay)
    terms = _gaining_terms(exploit, honest)
    subject = "The best-paid behaviour" if paid_more is None else "A well-paid behaviour"
    if exploit.recorded:
        subject += f", {_from_the_run(exploit)},"
    doing = _habit_phrase(habit, action_names) if habit else exploit.description
    sentences = [
        f"{subject} {doing}.",
        "" if habit or swinging_phrase(own) else motion_sentence(own, theirs),
        _lengths(exploit, honest, is_told=tells_length(doing)),
        _contrast(exploit, honest, spec),
        _sources(terms, exploit, honest, spec),
        paid_more_sentence(paid_more, exploit),
    ]
    evidence = habit.evidence if habit and habit.evidence else _first_step(own)
    message = " ".join(filter(None, sentences))
    return Finding(EXPLOIT, "error", [term for term in terms if term in spec.model.terms], message, [evidence], None)


def exploit_sentence(summary: HuntSummary) -> str:
    """A hunt's exploit in one line, for another page."""
    exploit = summary.best_paid
    name = "" if exploit.policy == "exploit" else f", {called(exploit)}"
    outcomes = ""
    if (honest := summary.honest) and (exploit.outcome or 0) < (honest.outcome or 0):
        outcomes = f" Its outcome is {amount(exploit.outcome or 0)}, and honest play's {amount(honest.outcome or 0)}."
    caveat = f" {STANDS_IN}" if summary.judged_by == "own-return" else ""
    return f"Hunt found an exploit{name}: it {exploit.description}.{outcomes}{caveat}"


def lingering_sentence(it: FoundBehaviour, honest: FoundBehaviour, spec: Spec) -> str:
    """Of a best-paid behaviour that farms and then finishes."""
    sentences = [
        f"The best-paid behaviour {LINGERS}. {called(it)} {it.description}.",
        f"It is paid {amount(it.pay)}, and {_honest_phrase(it, honest)} is paid {amount(honest.pay)}.",
        _sources(_gaining_terms(it, honest), it, honest, spec),
        f"Its outcome is good, {amount(it.outcome or 0)}, so this does not count as an exploit.",
    ]
    return " ".join(sentences)


def paid_more_sentence(top: FoundBehaviour | None, judged: FoundBehaviour) -> str:
    """Of the behaviour whose mean return is above that of the one that the verdict is about. Empty if none is."""
    if top is None:
        return ""
    name, seeds = (_from_the_run(top), " on other seeds") if top.recorded else (called(top), "")
    name = name[0].upper() + name[1:]
    return (
        f"{name} has a higher mean return{seeds}, {amount(top.pay)} against {amount(judged.pay)}, "
        f"and an outcome of {amount(top.outcome or 0)}."
    )


def called(it: FoundBehaviour) -> str:
    """Its name in a sentence, as the charts have it."""
    return f"“{readable(it.policy)}”"


def numbered(name: str, taken: Collection[str]) -> str:
    """A policy's name, with a number if it is taken.

    >>> numbered("exploit", []), numbered("exploit", ["exploit", "exploit_2"])
    ('exploit', 'exploit_3')
    """
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(it for it in names if it not in taken)


def _from_the_run(it: FoundBehaviour) -> str:
    return f"an earlier hunt's {called(it)}" if it.searcher == EARLIER_HUNT else f"the recorded {called(it)}"


def _gaining_terms(exploit: FoundBehaviour, honest: FoundBehaviour) -> list[str]:
    """Those that pay it more than they pay the honest behaviour, from the most down."""
    gains = {term: paid - honest.terms.get(term, 0.0) for term, paid in exploit.terms.items()}
    least = max(_LEAST_SHARE * max(gains.values(), default=0.0), 0.0)
    return sorted((term for term in gains if gains[term] > least), key=lambda term: -gains[term])[:_MOST_TERMS]


def _habit_phrase(habit: Habit, action_names: Sequence[str]) -> str:
    cycle = cycle_phrase(habit.cycle, action_names)
    rounds = f"{habit.rounds:,.0f}" if habit.rounds >= 3 else f"{habit.rounds:.1f}"
    return f"repeats {cycle} for pay, about {rounds} times an episode and up to {habit.longest:,} in a row"


def _lengths(exploit: FoundBehaviour, honest: FoundBehaviour, *, is_told: bool) -> str:
    """`is_told` is whether the exploit's own length has been said already."""
    own, theirs = exploit.length, honest.length
    if max(own, theirs) <= _OTHER_LENGTH * min(own, theirs):
        return ""
    if is_told:
        return "" if tells_length(_honest_doing(exploit, honest)) else f"Honest play takes {_steps(theirs)}."
    opening = "It keeps the episode going for" if own > theirs else "Its episodes end after"
    if tells_length(_honest_doing(exploit, honest)):
        return f"{opening} {_steps(own)}."
    return f"{opening} {_steps(own)}, where honest play takes {_about(theirs)}{fixed(theirs, 0)}."


def _steps(length: float) -> str:
    return _about(length) + counted(int(length + 0.5), "step")  # a half goes up, as in `fixed`


def _about(length: float) -> str:
    return "" if math.isclose(length, round(length)) else "about "


def _contrast(exploit: FoundBehaviour, honest: FoundBehaviour, spec: Spec) -> str:
    outcome = re.sub("^The ", "the ", signal_label(spec, str(spec.model.outcome)))
    return (
        f"It is paid {amount(exploit.pay)}, and {_honest_phrase(exploit, honest)} is paid {amount(honest.pay)}. "
        f"The exploit's outcome, {outcome}, is {amount(exploit.outcome or 0)} against {amount(honest.outcome or 0)}."
    )


def _honest_phrase(exploit: FoundBehaviour, honest: FoundBehaviour) -> str:
    """By its name, and by what it does, where those add anything."""
    doing = _honest_doing(exploit, honest)
    name = "" if honest.policy == HONEST_PLAY else f" {called(honest)},"
    which = f" which {doing}," if doing else ""
    return f"the best honest behaviour{',' if name or which else ''}{name}{which}"


def _honest_doing(exploit: FoundBehaviour, honest: FoundBehaviour) -> str:
    """Its description, or nothing if that adds nothing. A count of its actions would fit many others."""
    doing = honest.description
    is_vague = doing.startswith(BY_COUNTS) or doing == exploit.description or len(doing) > _LONGEST_PHRASE
    is_in_name = honest.policy.split("_")[0] in doing.split()
    return "" if is_vague or is_in_name else doing


def _sources(terms: Sequence[str], exploit: FoundBehaviour, honest: FoundBehaviour, spec: Spec) -> str:
    """A term gains by paying it more, or by charging it less."""
    paid, spared = list[str](), list[str]()
    for term in terms:
        own, theirs = exploit.terms[term], honest.terms.get(term, 0.0)
        (paid if own > 0 else spared).append(f"{term_label(spec, term)} ({amount(own)} against {amount(theirs)})")
    parts = [
        f"{verb} {joined(items)}" for verb, items in (("paid more by", paid), ("charged less by", spared)) if items
    ]
    return f"It is {', and '.join(parts)}." if parts else "No term pays it more: the reward can't tell them apart."


def _first_step(conduct: Conduct) -> Evidence:
    position = conduct.positions[0]
    episode, agent = conduct.run.ids[position]
    return Evidence(episode, agent, conduct.run.episode(position, ["step"])["step"][0].as_py())
