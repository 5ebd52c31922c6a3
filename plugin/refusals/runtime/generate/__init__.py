"""`refusals generate`: writes a catalog as one Python or TypeScript module with no dependencies.

A Python module starts with a copy of `refused.py`. `fixed/typescript.ts` is the same code in TypeScript. Both files in
`fixed/` also have `guide`. `contents` collects the rest from the catalog, with the identifiers that `names` gives.
`python` and `typescript` write that as source code, and `module_file` compares or replaces the user's file.
"""
