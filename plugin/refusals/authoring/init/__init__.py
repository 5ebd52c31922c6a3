"""`refusals init`: adds a site, a catalog and workflows to a folder.

`project` decides which files to write. It fills in those in `templates/`, and copies those in `workflows/` unchanged.
"""
