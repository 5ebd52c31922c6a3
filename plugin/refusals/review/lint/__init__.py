"""Warns about entries that are valid but would not help their reader.

A rule is a function that yields warnings, and one line in `rules.RULES`. Choose its file by what it reads:

- `wording_rules.py`: what one entry says, such as its message, `why` and `fix`.
- `example_rules.py`: the steps of one entry's examples.
- `reply_rules.py`: one recorded reply.
- `catalog_rules.py`: several entries at once, or catalog.yml.

A new rule also needs a row in the manual's `writing.md`, and an entry in `own_catalog/refusals/lint/`.

`base.py` says what each kind of rule is given. `applicability.py` says which entries a rule applies to.
`run.py` runs the rules and applies the `ignore` lists. `drafts.py` sums up the warnings about imported drafts.
"""
