"""`refusals import`: turns the errors that are listed in a file into drafts.

Start at `plan`, which chooses the file's reader and drafts the entries that the catalog lacks. `rows` turns each row
into the keys of an entry, and `escaping` keeps its text from acting as Markdown. A HAR file goes to `traffic`.
"""
