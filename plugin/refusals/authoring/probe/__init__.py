"""`refusals probe`: changes working calls in small ways, and reports errors that are not in the catalog.

One such change is a mutation of a value (`mutations`) or of the whole call (`call_mutations`). `plan` chooses which
ones to send: only to our own servers, and only `safe_calls` unless the executor is `disposable`. `trial` sends one and
notes the `defects` of the reply. `ignoring` drops some. Defects that are alike are put into `groups`, and each group is
worded as one of the `findings`. `drafting` writes entries for `--write`, and `run` does all of this in order.
"""
