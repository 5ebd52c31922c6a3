"""`refusals diff`: compares two versions of a catalog, and finds the breaking changes.

The earlier version is the "base", and the current one is the "head". The work goes in three steps:

1. `sides` reads both versions. `git` and `git_catalog` get the base out of a repository.
2. `compare` lists each difference as a `change.Change`. It asks `breaking`, `settings`, `entries` and `examples`.
3. `rendering` writes the list as text, Markdown or JSON data.

A new key of an entry, an example, a step, an executor or catalog.yml needs no edit here. It is compared as a plain
value, and listed under "Other changes". Edit `comparable` only to treat a key as prose, or as an unordered list.
"""
