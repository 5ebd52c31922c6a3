"""`refusals export`: writes the pages for a site generator that loads no MkDocs plugin.

`content` makes the files, and `folder_writer` puts them on disk. `edit_urls` finds where each entry is edited.
`own_files` keeps the export clear of the files that the site already has.
"""
