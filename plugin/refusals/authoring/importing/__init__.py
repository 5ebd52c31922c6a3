"""`refusals import`: turns the errors that are listed in a file into drafts.

`readers` chooses the reader for the file, `rows` turns each of its rows into the keys of an entry, and `plan` drafts
the entries that the catalog lacks.

To add a format, write one reader module in `formats/` and add one line to `READERS` in `readers.py`.
"""
