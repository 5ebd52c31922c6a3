"""`refusals probe`: changes working calls in small ways, and reports errors that are not in the catalog.

`plan` chooses which `mutations` to send; those put in `wrong_values`. Then `run` does the rest in order: `trial` sends
one mutation and notes the defects of its reply, `findings` groups and words them, and `drafting` writes entries.
"""
