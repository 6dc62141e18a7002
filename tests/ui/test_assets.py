"""The committed bundles can be served and inlined as they are. `make lint` checks that they are up to date."""

import re
import struct
import subprocess
import sys

import numpy as np
import pytest

from rewards.views import assets

ENTRIES = sorted(path.stem for path in (assets.WEB / "entries").glob("*.js"))


@pytest.mark.parametrize("name", ENTRIES)
def test_a_bundle_stands_alone_and_is_safe_in_a_script_element(name):
    script = assets.bundle(name)
    assert not re.search(r"^import\b|\bimport\(", script, re.MULTILINE)
    assert not re.search(r"</script|<!--", script, re.IGNORECASE)  # either changes where HTML ends the element
    assert "\n" in script.strip()  # Streamlit takes a single line with a slash in it for a path
    sources = re.findall(r"^// (\S+\.js)$", script, re.MULTILINE)
    assert sources and all(source.startswith("rewards/ui/web/") for source in sources)


def test_arrays_follow_the_header_and_equal_ones_go_once():
    header = b'{"a":[{"$floats":[0,2]},{"$floats":[2,3]}],"b":{"$floats":[0,2]},"c":{"$floats":[3,4]}}'
    packed = assets.pack({"a": [np.array([1, 2]), np.array([0.5])], "b": np.array([1.0, 2.0]), "c": np.array([7])})
    assert packed == struct.pack("<I", len(header)) + header + struct.pack("<4d", 1, 2, 0.5, 7)


def test_assets_are_read_without_streamlit():
    code = (
        "import sys; from rewards.views import assets\n"
        "assert assets.font() and assets.bundle('report') and assets.styles('offline')\n"
        "assert 'streamlit' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
