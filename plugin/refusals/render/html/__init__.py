"""Writes the pages. Start at `pages`, which fills in the Jinja files of `templates/`. `templating` loads those.

`panels` lays out an example's steps, and `highlight` colours its code. `assets/` has the style sheets and the scripts.
`search_data` writes the data for the site's own search, and the rows that `assets/matching.js` compares with a query.
"""
