"""Stores verified replies in the catalog's replies/ folder, reads them back, and judges them again.

Start at `store`. `file_format` is a file's content, and `digest` says which example a stored run belongs to. `judged`
checks the stored replies against the entry, each time that they are read.
"""
