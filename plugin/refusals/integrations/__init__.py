"""Adapters for the programs that host us: `mkdocs`, `pytest`, and `export` for other site generators.

The modules here are what a site generator needs, whichever it is. Start at `site_catalog`, which loads and verifies.
`nav_setting` adds the catalog to the site's `nav`, and `theme_html` adds our parts to the pages of a theme.
"""
