"""Rebuild a desk's rewards with a later save of the code, and say what no longer fits."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rewards.core.code import Code
from rewards.core.errors import RewardError, listed, quoted
from rewards.core.run.run import Run
from rewards.views.data import Params
from rewards.workspace import drafts, settings
from rewards.workspace.drafts import OWN, Draft
from rewards.workspace.settings import BASE, BASE_CODE, DeskSetting

_MOST_TRIED = 100  # terms, each of which is compiled by itself
_BASELINE_MOVED = (
    "The baseline was taken with an earlier version of your code, which this server can no longer run. "
    "It now calls the file as it stands, so that edit has no before and after."
)


class Refit(NamedTuple):
    """A setting, the edits that it leaves out, and sentences on those that were not left out before."""

    setting: DeskSetting | None
    set_aside: Params
    remarks: list[str]


def refitted(
    run: Run, params: Params, code: Code | None, baseline: Draft | None = None, set_aside: Params | None = None
) -> Refit:
    """The setting for parameters that may be older than `code`, with those edits `set_aside` that fit again.

    A `baseline` that calls code stays as it is, with the functions that it was taken with.
    """
    known = set_aside or {}
    params = {key: [*known.get(key, []), *params.get(key, [])] for key in (*params, *known)}
    if baseline is None or not drafts.calls_code(baseline.spec):
        baseline = settings.held_baseline(params, run)
    stale: Params = {}
    causes: dict[str, str] = {}
    for prefix in ("",) if baseline else ("", BASE):
        has_spec = run.own_spec is not None or params.get(prefix + "spec", [OWN]) != [OWN]
        if code is not None and has_spec:
            unfit = _unfit_terms(params, run, prefix, code)
            causes |= unfit
            stale[prefix + "define"] = list(unfit)
            stale |= drafts.stale_edits(_without(params, stale), run, prefix, code)
    setting = settings.setting_for(run, _without(params, stale), code, baseline)
    remarks = list(_remarks(_without(stale, known), causes))
    if setting and params.get(BASE_CODE) and params[BASE_CODE] != setting.params.get(BASE_CODE):
        remarks.append(_BASELINE_MOVED)
    return Refit(setting, {key: values for key, values in stale.items() if values}, remarks)


def _without(params: Params, dropped: Params) -> Params:
    return {key: [value for value in values if value not in dropped.get(key, ())] for key, values in params.items()}


def _unfit_terms(params: Params, run: Run, prefix: str, code: Code) -> dict[str, str]:
    """The definitions of terms whose formulas don't compile under `code`, each with the cause."""
    definitions = params.get(prefix + "define", [])

    def fault(some: list[str]) -> RewardError | None:
        try:
            drafts.from_params({"spec": params.get(prefix + "spec", []), "define": some}, run, code=code)
        except RewardError as error:
            return error
        return None

    terms = [text for text in definitions if _term(text)]
    if not terms or not fault(definitions):
        return {}
    # A removal stays out, since it may rely on a term having been rewritten.
    others = [text for text in definitions if text not in terms and not text.endswith(",null]")]
    if fault(others):  # so no term is to blame
        return {}
    return {text: error.cause for text in terms[:_MOST_TRIED] if (error := fault([*others, text]))}


def _term(definition: str) -> tuple[str, dict[str, Any]] | None:
    """The name and the fields of the term that a `define` parameter writes. None if it writes anything else."""
    with suppress(ValueError, RecursionError):
        match json.loads(definition):
            case ["terms", str(name), dict(fields)]:
                return name, fields
    return None


def _remarks(stale: Params, causes: dict[str, str]) -> Iterator[str]:
    edits = dict.fromkeys(edit for values in stale.values() for edit in values)
    terms = {edit: term for edit in edits if edit in causes and (term := _term(edit))}
    for definition, (name, fields) in terms.items():
        formula = quoted(fields.get("formula", "1"), 200)
        yield (
            f"What you wrote in Edit for the term {quoted(name)}, {formula}, is set aside: {causes[definition]} "
            "Write it again in Edit, or it will come back if a save makes it fit while this page is open."
        )
    names = {name for name, _ in terms.values()}
    if knobs := [edit for edit in edits if edit not in terms and edit.partition("=")[0] not in names]:
        yield (
            f"The reward has no knob or term for these edits of yours: {listed(knobs)}. "
            "They will apply again if it gets them back while this page is open."
        )
