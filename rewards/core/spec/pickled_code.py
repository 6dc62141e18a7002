"""A spec's code as its pickle holds it. Pickles end up in users' checkpoints, so this is plain data."""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

from rewards.core.code import Code, load_code
from rewards.core.code.running import in_words
from rewards.core.errors import RewardError


def packed(code: Code) -> dict[str, Any]:
    """A file by its path. Functions go by value, so that lambdas and a notebook's own reach another process."""
    if code.path is not None:
        return {"path": str(code.path), "name": code.name}
    import cloudpickle

    try:
        functions = cloudpickle.dumps({name: function.target for name, function in code.functions.items()})
    except Exception as error:
        cause = f"it can't be pickled: {in_words(error)} Put it in a file, and use Spec.from_code()."
        raise RewardError(cause, code="unsupported", place=code.name) from error
    return {"functions": functions, "weights": dict(code.weights)}


def unpacked(state: dict[str, Any]) -> Code | None:
    """None if the file is gone. The spec then opens, and says what it needs."""
    if "functions" in state:
        return Code.of(pickle.loads(state["functions"]), state["weights"])
    return replace(load_code(state["path"]), name=state["name"]) if Path(state["path"]).exists() else None
