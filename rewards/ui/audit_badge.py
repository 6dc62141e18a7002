"""The count of findings on Tune."""

from rewards.ui.desk import Desk


def show(desk: Desk) -> None:
    pass
