"""Adapters for the programs that host us: `mkdocs`, `zensical`, `pytest`, and `export` for other site generators.

The modules here are what a site generator needs, whichever it is. Start at `site_catalog`, which loads and verifies.
`nav_setting` adds the catalog to the site's `nav`, and `theme_html` adds our parts to the pages of a theme.
`site_writer` writes the files that do not go through the generator.
"""
