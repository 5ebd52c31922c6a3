"""Runs a catalog's examples against the real tool, and returns a `results.Report`.

The modules, in the order in which one example meets them:

1. `preflight` loads the catalog, and `bindings` finds each executor's class. Nothing is run yet.
2. `cases` chooses the examples, and `run` runs them, several at a time with `parallel` and `process_state`.
3. `pool` hands the example a `session`: a sandbox folder with the tool running and the executor's setup done. A
   session has an `environment`, a `scope` of variables and, if it is shared, `example_files` to undo. The pool
   remembers `start_failures`, and each tool's answer from `versions`.
4. `example_run` sends the example's steps in order, with the help of `steps`. For an asynchronous tool, the session
   does the `waiting`.
5. `replies` and `reply_text` read a reply. `outcomes` decides whether it is ok, refused or broken, and `crashes`
   recognises a crash in it.
6. `claims` has the table of what an entry can claim. Each claim's check is a pure function of the `evidence`, in
   `reasons` (with `echoes`), `landed`, `fixes` or `locks`. The checks of single steps are `expectations`, `guards` and
   `arguments`.
7. `agreement` compares the runs of one example on several executors.

`recorded` judges recorded replies by the same claims. `for_site` merges them with live results, for a site's pages.
Under `mkdocs serve` it learns from `watched_sources` that a tool has changed.
"""
