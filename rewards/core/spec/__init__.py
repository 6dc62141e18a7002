"""A reward as data: its schema, its TOML document, and the graph that it compiles to."""


def __getattr__(name: str) -> object:
    """Users' checkpoints hold pickles that look for `Spec` here."""
    if name != "Spec":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rewards.core.spec.old_pickles import spec_class

    return spec_class()
