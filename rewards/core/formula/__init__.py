"""Formulas: text to a graph of expressions, and the ways to evaluate that graph.

`ops.py` defines every function and operator. The other modules apply those definitions.

A spec compiles without a run, so a node has no shape of its own: `inference.py` works shapes out once the signals'
are known. During evaluation the rows are the last axis (`axes.py`), so a plain function needs to know nothing of
arrays. A call of a user's function is a node too. It runs in this process, on whole episodes.

A new `Op` is parsed, scored, paid online, exported and shown in the editor. A NumPy function that torch has too
needs nothing more. For any other, `export` names its version in `io/export/runtime`. `scalar` makes online pay
quicker, `bounds` gives it limits, `shape` and `on_texts` let it reduce arrays and read texts, and `state` lets it
remember earlier steps. `tests/core/test_ops.py` fails until the tests have an independent version of it. For a knob
under it to follow a drag, write it in `ui/web/drag/operations.js` and name it in `IN_BROWSER` in
`views/drag/cutting.py`.
"""
