"""Output that the disk refuses."""

import subprocess
import sys
from pathlib import Path

import pytest

FULL = Path("/dev/full")


@pytest.mark.skipif(not FULL.exists(), reason="this system has no /dev/full")
def test_a_full_disk_gets_a_message():
    program = "import sys; from rewards.cli.main import main; sys.exit(main())"
    with FULL.open("w") as full:
        command = [sys.executable, "-c", program, "score", "trading", "--format", "csv"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 2
    assert result.stderr.endswith("rewards: the output could not be written: No space left on device.\n")
