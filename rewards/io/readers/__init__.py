"""The readers of logs that belong to no domain. `io.reader` lists them.

A new reader gives its `Log` a spec, written with `SpecWriter`, or a function that infers one. `build_run` checks
that spec against the logged reward. Test a reader against the source library's own totals.

- What the log leaves open goes to `core/questions.py`, as an error that stops the opening or as a note.
- `io/infer/names.py` tells statistics, lengths and running totals, which are never terms.
- Only step tables are read in parts: by `large/in_place.py` where they need no reshaping, and else copied once by
  `large/reshaped.py`. Raise that module's `_VERSION` when a change gives other rows.
- A source of training curves gives a `History`, and `curves_log` makes the log.
- A path that a file names goes through `core.files.inside`, and HDF5 is opened by `io.hdf5.open_hdf5`, so that no
  log reads outside itself.
"""
