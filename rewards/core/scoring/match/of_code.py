"""What a file of functions keeps of the log's terms, and the WEIGHTS that would keep the rest."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, NamedTuple

from rewards.core.errors import listed
from rewards.core.formula.nodes import ONE
from rewards.core.notes import Note
from rewards.core.scoring.match.in_use import match_under, sole_column
from rewards.core.scoring.match.own import is_lump
from rewards.core.scoring.match.verdict import TermMatch
from rewards.core.spec.program import CompiledTerm
from rewards.core.spec.spec import Spec

if TYPE_CHECKING:
    from rewards.core.scoring.scoring import Scores


class WeightsAdvice(NamedTuple):
    """How a file departs from the log's terms and weights, and the line of Python that would undo that."""

    words: str
    line: str


def code_notes(scores: Scores) -> list[Note]:
    """For the reward that a file stands for: which terms the log pays for it, and its `weights_advice`."""
    code = scores.spec.code
    if code is None or not scores.spec.stands_for_code:
        return []
    notes = []
    if kept := [name for name in code.kept if name in scores.spec.model.terms]:
        notes.append(Note("kept-terms", f"Read from the log, as {code.name} has no such function: {listed(kept)}."))
    if advice := weights_advice(scores):
        notes.append(Note("logged-weights", f"{advice.words} {advice.line}"))
    return notes


def weights_advice(scores: Scores) -> WeightsAdvice | None:
    """None unless the scores are under a file that mends the logged reward, and drops or reweighs some of its terms."""
    own, spec, code = scores.run.own_spec, scores.spec, scores.spec.code
    if code is None or code.path is None or not spec.stands_for_code or own is None:
        return None
    if own.program.calls or is_lump(own) or not (pairs := match_under(scores).terms):
        return None
    pair_of = {pair.part: pair for pair in pairs if pair.term in code.weights}
    paid = [term for term in own.program.terms if not term.muted and own.knobs[term.name]]
    left_out, reweighed = {}, {}
    for term in paid:
        pair = pair_of.get(term.name) or pair_of.get(sole_column(term.formula) or term.name)
        name = term.name if term.name in code.weights else pair.term if pair else None
        weight = own.knobs[term.name]
        if name is None:
            left_out[term.name] = weight
        elif math.isclose(code.weights[name], weight):
            continue
        elif name in code.kept or (_weighs_a_raw_column(own, term) and not _is_made_up_for(pair, spec)):
            reweighed[name] = weight
    is_mend = len(left_out) < len(paid) or (own.model.trainer.kind == "trl" and len(paid) > 1)
    if not is_mend or not (left_out or reweighed):
        return None
    clauses = [f"leaves out the logged {listed(left_out)}"] if left_out else []
    if reweighed:
        moves = (f"{name} by {code.weights[name]:g} where the log has {was:g}" for name, was in reweighed.items())
        clauses.append(f"weighs {listed(moves)}")
    line = json.dumps({**code.weights, **reweighed, **left_out}, ensure_ascii=False)
    words = f"{code.name} {', and '.join(clauses)}. To keep the log's terms and weights, put this in it:"
    return WeightsAdvice(words, f"WEIGHTS = {line}")


def _weighs_a_raw_column(own: Spec, term: CompiledTerm) -> bool:
    """Only then is the term's weight also that of a function that takes the column's place."""
    return term.formula.op == "signal" and term.when is ONE and own.model.terms[term.name].recorded_with is None


def _is_made_up_for(pair: TermMatch | None, spec: Spec) -> bool:
    """Whether a function, at its weight in the file, pays just what was logged: it is only on another scale."""
    if pair is None or pair.term is None or not pair.factor or spec.code is None:
        return False
    return math.isclose(spec.knobs[pair.term] / pair.factor, spec.code.weights[pair.term], rel_tol=1e-4)
