"""`refusals diff`: compares two versions of a catalog, and finds the breaking changes.

The earlier version is the "base", and the current one is the "head". Start at `compare`.

1. `sides` reads both versions, and `git` gets the base out of a repository.
2. `flatten` turns an entry, an example, a fixture or catalog.yml into texts that do not depend on a file's layout.
3. `compare` makes a `change.Change` of each text that differs.
4. `breaking` has the table of the changes that can break a client. A new rule is one row there.
5. `report` writes the changes as text, Markdown or JSON data.

A new key needs no edit here: it is compared as a plain value, and listed under "Other changes". Name it in `flatten`
only if it is wording, or an unordered list.
"""
