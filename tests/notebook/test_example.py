"""The example notebook runs from top to bottom, in a real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

import rewards

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "notebook.ipynb"


def test_the_example_runs_and_shows_tables_a_figure_and_the_widget(tmp_path):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(tmp_path)}}).execute()
    kinds = [kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})]
    assert kinds.count("text/html") >= 4
    assert {"application/vnd.plotly.v1+json", "application/vnd.jupyter.widget-view+json"} <= set(kinds)
    assert rewards.Spec.load(tmp_path / "tuned.toml").knobs["trim"] == 0.1
    assert (tmp_path / "report.html").stat().st_size > 100_000
