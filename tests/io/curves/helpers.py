from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from rewards import score
from rewards.analysis.training_curves import side_curves

FILES = Path(__file__).parent.parent / "files" / "curves"  # written by the real libraries: see write.py there


def events(folder, scalars, steps=None, name="events.out.tfevents.1"):
    """An event file with the values of each tag in `scalars`, at `steps`. None is not logged."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("wb") as file:
        writer = RecordWriter(file)
        writer.write(Event(file_version="brain.Event:2").SerializeToString())
        for at, values in enumerate(zip(*scalars.values(), strict=True)):
            for tag, value in zip(scalars, values, strict=True):
                if value is not None:
                    summary = Summary(value=[Summary.Value(tag=tag, simple_value=value)])
                    writer.write(Event(step=steps[at] if steps else at, summary=summary).SerializeToString())
    return folder / name


def returns(run, **knobs):
    return score(run, run.spec.set(knobs)).returns.to_dict()


def terms(run):
    return {name: run.spec.knobs[name] for name in run.spec.model.terms}


def beside(run, **knobs):
    """Each side curve's returns by their place."""
    scores = score(run, run.spec.set(knobs))
    return {(it.run, it.split): dict(zip(it.at, it.returns(scores), strict=True)) for it in side_curves(scores)}


def note(run, code):
    return " ".join(note.text for note in run.coded_notes if note.code == code)
