"""Writes the pages.

`panels` lays out an example, `highlight` and `file_highlight` colour its code, and `pages` fills in the Jinja files of
`templates/`, which `templating` loads. `assets/` has the style sheet and the script. `search_data` writes the data for
the site's own search, and the rows that the script in `assets/find/` compares with a query.
"""
