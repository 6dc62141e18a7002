"""The `rewards` command. Each command is a module, listed in `main.COMMANDS`, with three names:

- `ABOUT` is its line in `rewards --help`.
- `describe(parser)` adds its arguments. It is called only for the command that was asked for.
- `run(arguments)` carries it out. It may return an exit code, and raises `RewardError` for bad input.

They import what they need inside those functions, so that --help, usage errors and other commands don't wait for it.
"""
