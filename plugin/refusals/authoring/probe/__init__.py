"""`refusals probe`: changes working calls in small ways, and reports errors that are not in the catalog.

`plan` chooses which `mutations` of the examples to send; those put in `wrong_values`. `exploring` finds calls for the
operations that have no example, with values that are `harmless`. `run` does the rest in order: `trial` sends one
mutation and notes the defects of its reply, `findings` groups and words them, and `drafting` writes entries.
"""
