"""Warns about entries that are valid but would not help their reader.

A rule is one function that yields warnings, under a decorator from `base.py`. Choose its file by what it reads:

- `wording_rules.py`: what the entries say, such as `why` and `fix`.
- `call_rules.py`: what is run, which is the examples' steps and the executors' commands.
- `reply_rules.py`: what the tool answers.

A new rule also needs a row in the manual's `writing.md`, and an entry in `own_catalog/refusals/lint/`.

`run.py` finds the rules in those files, runs them, and applies the `ignore` lists. `compilers.py` finds the entries
that some rules do not apply to.
"""
