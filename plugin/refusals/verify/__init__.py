"""Runs a catalog's examples against the real tool, and returns a `results.Report`.

The modules, in the order in which one example meets them:

1. `preflight` loads the catalog, and `bindings` finds each executor's class. Nothing is run yet.
2. `cases` chooses the examples, and `run` runs them, several at a time with the help of `parallel`.
3. `pool` hands the example a `session`: a sandbox folder with the tool running and the executor's setup done.
4. `example_run` sends the example's steps in order, and calls a check after each one.
5. The checks are pure functions that raise `Problem`: `reasons`, `landed`, `expectations`, `guards`, `locks` and
   `arguments`. `agreement` compares the runs of one example on several executors.

`for_site` merges live results with recordings, for a site's pages.
"""
