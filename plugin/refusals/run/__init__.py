"""Runs a catalog's examples against the real tool, and returns a `results.Report`.

Start with `verification.verify`. The modules, in the order in which one example meets them:

1. `preflight` loads the catalog, and `bindings` finds each executor's class. Nothing is run yet.
2. `cases` chooses the examples, and `verification` runs them, on the threads of `process_state`.
3. `pool` lends the example a `session`: a sandbox folder with the tool running and the executor's setup done. A
   session has an `environment`, a `scope` of variables, and the `services` that its tool needs.
4. `example` sends the steps in order, with the help of `steps`, and has the package `judge` check the replies. For an
   asynchronous tool, the session does the `waiting`.
5. `verification` redacts every result, once the last example has run.
6. `second_run` runs an example again where its replies are new, to see what varies.

`own_servers` keeps a probe away from servers that we did not start.
`for_site` merges recorded results with live ones, for a site's pages. Under `mkdocs serve` it learns from
`watched_sources` that a tool has changed.
"""
