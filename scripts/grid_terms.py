"""Write docs/grid-terms.md from the preset: `make docs`."""

from pathlib import Path

from rewards.core.spec.spec import Spec

PAGE = Path(__file__).resolve().parent.parent / "docs" / "grid-terms.md"


def page() -> str:
    """The page as Markdown: a table of terms for each bucket, then the params and derived signals."""
    spec = Spec.load("grid")
    lines = [
        "# The grid world's terms",
        "",
        "Generated from the preset `grid` by `make docs`. A term pays its weight × its formula. Most signals count an",
        "event on this step. [Grid world](grid.md#two-presets) says how `grid-rlrlgym` differs.",
    ]
    for bucket in spec.program.buckets:
        lines += ["", f"## `{bucket}`", "", "| knob | is | weight | formula |", "|---|---|---|---|"]
        for name, term in spec.model.terms.items():
            if term.bucket == bucket:
                when = f" when `{term.when}`" if term.when else ""
                about = f". {term.about}" if term.about else ""
                lines.append(f"| `{name}` | {term.label}{about} | {term.weight:g} | `{term.formula}`{when} |")
    lines += ["", "## Params and derived signals", "", "| name | is |", "|---|---|"]
    lines += [f"| `{name}` | {param.value:g} |" for name, param in spec.model.params.items()]
    for name, signal in spec.model.signals.items():
        if signal.formula:
            lines.append(f"| `{name}` | `{' '.join(signal.formula.split())}` |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
