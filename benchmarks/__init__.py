"""Speed, as ratios measured side by side: `make bench`. Each module gives the method of its rows.

To add a row, write a function that takes a `Workload` and yields `Result`s, and name it in `ROWS` in `__main__.py`.
`harness.py` has `race` to time it, `agree` to check it, and `faster` and `within` to make its line.
"""
