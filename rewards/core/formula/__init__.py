"""Formulas: text to a graph of expressions, and the ways to evaluate that graph."""
