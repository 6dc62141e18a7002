"""Whether the finals show an exploit."""

from rewards.hunting.verdict.differences import interval
from rewards.hunting.verdict.judging import Judgement, judge

__all__ = ["Judgement", "interval", "judge"]
