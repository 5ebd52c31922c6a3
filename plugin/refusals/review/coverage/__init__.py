"""`refusals coverage`: compares the codes that a tool can send with those in the catalog.

`plan` says where to search, `sources` finds the tool's codes, and `compare` checks them both ways. With no regex,
`source_calls` finds the calls of `refuse` and of generated functions, and `known_calls` checks their names and values.
"""
