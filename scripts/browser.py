"""Serve the app and open it in Chromium, for the browser tests and the manual's pictures."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, ViewportSize, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
VIEWPORT: ViewportSize = {"width": 1440, "height": 900}
AS_IF_SHARED = ("--host", "127.1")  # the app does not know it for a loopback address, and no other machine reaches it


@contextmanager
def serving(
    *arguments: str, command: Sequence[str] = (sys.executable, "-m", "rewards"), home: Path | None = None
) -> Iterator[str]:
    """Run `rewards` from an empty folder, yield its address, and kill it. Its data folder is `home`, or a new one."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(
            [*command, *arguments, "--port", str(port), "--no-browser"],
            cwd=folder,
            env={**os.environ, "REWARD_DESK_HOME": str(home or Path(folder) / "data")},
            stdout=log,
            stderr=log,
        )
        try:
            deadline = time.monotonic() + 90
            while not _listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("The app did not start.")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()
            log.seek(0)
            if "Traceback" in (output := log.read()) or "rewards:" in output:
                print(output, file=sys.stderr)


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """Start the machine's own Chromium, headless. `chromium.sh` finds it."""
    found = subprocess.run(["sh", ROOT / "scripts" / "chromium.sh"], capture_output=True, text=True)
    if found.returncode:
        raise RuntimeError(found.stderr)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found.stdout.strip(), args=flags)
        yield browser
        browser.close()
