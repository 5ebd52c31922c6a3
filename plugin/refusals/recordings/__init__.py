"""Stores verified replies in the catalog's replies/ folder, and reads them back.

Start at `store`. `file_format` is a file's content, and `digest` says which example a stored run belongs to.
`comparison` tells whether a new run differs from a stored one, apart from the places that `varying` finds.
"""
