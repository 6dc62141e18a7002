"""Formulas: text to a graph of expressions, and the ways to evaluate that graph.

`ops.py` defines every function and operator. The other modules apply those definitions.
"""
