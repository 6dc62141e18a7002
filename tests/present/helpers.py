"""A run small enough to score by hand, and a way into a report's data."""

import base64
import gzip
import json
import re

import pandas as pd

import rewards

SPEC = """
name = "Driving"
outcome = "arrived"
[params]
limit = 2
[terms.progress]
formula = "metres"
[terms.speeding]
bucket = "safety"
weight = -1
when = "metres > limit"
"""
MARKUP = "</script><img src=x onerror=alert(1)> <b>bold</b> **stars**"


def driving():
    """Returns: fast 4 + 4 - 2 = 6 and 3 + 3 - 2 = 4; slow 2 + 2 = 4 and 1 + 1 = 2. Only slow arrives."""
    steps = pd.DataFrame(
        {
            "episode": list("aabbccdd"),
            "policy": ["fast"] * 4 + ["slow"] * 4,
            "metres": [4, 4, 3, 3, 2, 2, 1, 1],
            "arrived": [0, 0, 0, 0, 0, 1, 0, 1],
        }
    )
    return rewards.Run(steps, rewards.Spec.parse(SPEC), labels=["policy"], name="driving")


def marked_up(folder):
    """A stored run with markup in every text that a user supplies."""
    text = json.dumps(MARKUP)
    spec = f"name = {text}\n[terms.good]\nlabel = {text}\nabout = {text}\nbucket = {text}\nformula = 'good'\n"
    spec += f"[terms.{text}]\nformula = 'good * 0'\n"
    steps = pd.DataFrame(
        {
            "episode": [MARKUP, "1", "2", "3"],
            "group": ["g", "g", "h", "h"],
            "policy": [MARKUP, "plain"] * 2,
            "prompt": MARKUP,
            "completion": MARKUP,
            "good": [4.0, 1.0, 3.0, 2.0],
        }
    )
    rewards.Run(steps, rewards.Spec.parse(spec), labels=["policy"], notes=[MARKUP], origin=MARKUP).save(folder)
    return folder


def packed_in(page):
    """All that a report's views are drawn from, as `assets.pack` made it."""
    return gzip.decompress(base64.b64decode(re.search(r'id="report-data">([^<]*)<', page)[1]))


def embedded(page):
    """The JSON in that."""
    packed = packed_in(page)
    return packed[4 : 4 + int.from_bytes(packed[:4], "little")].decode()
