"""Serve one of these apps on the command line that `scripts.browser.serving` gives the dashboard."""

import argparse
from pathlib import Path

from streamlit.web import cli

parser = argparse.ArgumentParser()
parser.add_argument("app")
parser.add_argument("--port")
parser.add_argument("--no-browser", action="store_true")
arguments, rest = parser.parse_known_args()
flags = ["--server.address=127.0.0.1", f"--server.port={arguments.port}", "--server.headless=true"]
flags += ["--server.fileWatcherType=none", "--browser.gatherUsageStats=false"]
cli.main(["run", str(Path(__file__).with_name(f"{arguments.app}.py")), *flags, *rest])
