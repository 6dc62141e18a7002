"""Load a `Spec` that an earlier release pickled, as it did with every `SpecReward` in an `env.spec`.

Such a pickle names `rewards.core.spec.Spec` first, and then the classes of its compiled program, in modules that
don't exist. `Spec.__setstate__` compiles the text again, so those only have to be read past.
"""

import sys
from types import ModuleType

from rewards.core.spec.spec import Spec

# What those pickles name under `rewards.core`. They don't change, so nor does this.
_PICKLED = {
    "nodes": "Column _intern",
    "products": "Part Plan Product",
    "program": "CompiledTerm Program",
    "schema": "Audit Ignored Param Signal SpecFile Term TierRow TierTable Trainer",
}


class _Discarded:
    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def spec_class() -> type[Spec]:
    """`Spec`, once there is a stand-in for all else that an old pickle of one names."""
    for name, classes in _PICKLED.items():
        module = ModuleType(f"rewards.core.{name}")
        vars(module).update(dict.fromkeys(classes.split(), _Discarded))
        sys.modules.setdefault(module.__name__, module)
    return Spec
