from pathlib import Path

from rewards import score

FILES = Path(__file__).parents[1] / "files"


def weights(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def codes(run):
    return [note.code for note in run.coded_notes]


def note(run, code):
    return " ".join(note.text for note in run.coded_notes if note.code == code)


def returns(run, spec=None):
    return score(run, spec).returns.tolist()
