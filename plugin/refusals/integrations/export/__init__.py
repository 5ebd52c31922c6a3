"""`refusals export`: writes the pages for a site generator that loads no MkDocs plugin.

`content` makes the files, `target_site` fits them to the user's site, and `folder_writer` puts them on disk.
"""
