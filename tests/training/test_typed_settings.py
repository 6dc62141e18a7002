"""An environment's arguments, as they are typed in the field and in a shell."""

import pytest

from rewards import RewardError
from rewards.cli.main import main
from rewards.training.plan import with_settings
from rewards.training.typed_settings import as_typed, settings_in

LAKE = {"desc": ["SF", "FG"], "is_slippery": False}


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        ('desc=["SF", "FG"] is_slippery=False', LAKE),
        ("desc = ('SF', 'FG'),is_slippery=false,", LAKE),
        ("""--env-arg 'desc=["SF", "FG"]' --env-arg is_slippery=False""", LAKE),
        ("""is_slippery=False, desc='["SF", "FG"]'""", LAKE),
        (
            "config={'a b': [1, None], 'c': '] x=1'} name=None",
            {"config": {"a b": [1, None], "c": "] x=1"}, "name": None},
        ),
        ('mode="very hard" cells=a,b query=x=1', {"mode": "very hard", "cells": "a,b", "query": "x=1"}),
        ("slip = 0.1, size =4 mode= easy", {"slip": 0.1, "size": 4, "mode": "easy"}),
        ("name= size=4", {"name": "", "size": 4}),
        ("  ", {}),
    ],
)
def test_python_json_and_a_pasted_command_all_work(line, settings):
    assert settings_in(line) == settings


def test_what_the_page_prints_can_be_typed_back():
    settings = LAKE | {"g": -9.8, "map_name": "8x8", "config": {"a": [True]}}
    assert settings_in(with_settings("Lake", settings).removeprefix("Lake with ")) == settings
    assert settings_in(as_typed(settings | {"level": "8"})) == settings | {"level": "8"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('desc=["SF", "FG"', "a bracket in the argument 'desc' is not closed"),
        ('mode="hard', "a quote in the arguments is not closed"),
        ("windy", "'windy' should be written KEY=VALUE"),
        ("pay={1: 2}", "keys in one need quotes"),
        ("size=[len('ab')]", "no list or dict of plain values"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(line, said):
    with pytest.raises(RewardError, match=said):
        settings_in(line)


@pytest.mark.parametrize("command", ["hunt", "train"])
def test_a_list_that_the_shell_has_split_gets_a_hint(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "FrozenLake-v1", "--env-arg", "beacons=[2,", "5]"])
    assert "stops at a space. Put single quotes around it all" in capsys.readouterr().err


def test_a_list_that_the_shell_has_stripped_gets_a_hint(capsys):
    assert main(["hunt", "FrozenLake-v1", "--env-arg", "desc=[SF,FG]"]) == 2
    assert """put single quotes around it all: 'desc=["a", "b"]'""" in capsys.readouterr().err
