"""`refusals generate`: writes a catalog as one Python or TypeScript module with no dependencies.

A module starts with its language's file in `fixed/`, which does the work of `refused.py` and `runtime/wording.py`.
`contents` collects the rest from the catalog, with the identifiers that `names` gives. `python` and `typescript` write
that as source code, and `module_file` compares or replaces the user's file.
"""
