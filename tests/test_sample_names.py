"""A sample's name alone opens the dashboard on it."""

import pytest

from rewards.cli.main import _parse
from rewards.core.domains import domains


@pytest.mark.parametrize("name", domains())
def test_a_samples_name_is_no_misspelt_command(name):
    assert _parse([name]).command == "app"
