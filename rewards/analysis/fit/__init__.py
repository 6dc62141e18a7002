"""Solve for the weights that rank behaviour as the user wants."""

from rewards.analysis.fit.fitting import fit
from rewards.analysis.fit.result import Alignment, Fit

__all__ = ["Alignment", "Fit", "fit"]
