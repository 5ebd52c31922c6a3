"""`refusals coverage`: compares the codes that a tool can send with those in the catalog.

`sources` finds the tool's codes, with `source_files` to list and read its files. `compare` checks them both ways.
With no regex, `known_calls` judges the calls that `python_calls` and `script_calls` find in the source.
"""
