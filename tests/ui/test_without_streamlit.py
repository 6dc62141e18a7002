"""Desks, payloads and reports need no Streamlit, so that another host can show the same views."""

import subprocess
import sys

from scripts.browser import ROOT

SESSION = """
import sys

sys.modules["streamlit"] = None  # importing it raises

from rewards.cli.main import main
from rewards.reports.story import catalog, slides
from rewards.views import assets, duel, mixer, replay
from rewards.views.scenes import ReplayRequest
from rewards.workspace import actions, library
from rewards.workspace.hosting import data_folder
from rewards.workspace.desk import Desk

log = data_folder.store_file("log.csv", b"episode,speed,reward\\n0,1,1\\n0,2,2\\n1,3,3\\n1,5,5\\n")
for ref in ("text", "grid", log, "trading"):
    desk = Desk.at({"run": [ref]})
    knob = next(iter(desk.spec.model.terms))
    actions.apply(desk, {"type": "set", "knobs": {knob: 7}})
    assert desk.params["set"] == [f"{knob}=7.0"]
    scores, baseline = desk.scores(), desk.baseline_scores()
    built = replay.build(ReplayRequest(scores, baseline, desk.original, 0))
    payloads = [
        built[1:],
        mixer.payload(scores, baseline, desk.original, {}),
        slides.payload(desk.run, catalog.story_at(desk, catalog.chosen(desk)), 0),
    ]
    if duel.applies(desk.run):
        payloads.append(duel.payload(scores, desk.original, (0, 1)))
    assert all(assets.pack(bulk) for _, bulk in payloads)
    print(built.component, "gymnasium" in sys.modules)
sys.exit(main(["report", "text", "-o", sys.argv[1]]))
"""


def test_a_desk_its_payloads_and_a_report_work_where_streamlit_cannot_be_imported(tmp_path):
    report = tmp_path / "report.html"
    done = subprocess.run([sys.executable, "-c", SESSION, report], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # Only the trading domain's own package brings Gymnasium.
    assert done.stdout.splitlines() == ["lineup False", "arena False", "player False", "player True"]
    assert 'id="report-data"' in report.read_text(encoding="utf-8")
