"""The `rewards` command. Each command is a module with `ABOUT`, `describe(parser)` and `run(arguments)`.

They import what they need inside `run`, so that --help, usage errors and other commands don't wait for it.
"""
