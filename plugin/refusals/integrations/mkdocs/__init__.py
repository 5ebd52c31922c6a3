"""The MkDocs plugin. This is the only package that imports MkDocs.

Start at `plugin`, whose hooks pass their work to `build`. A build has one `mount` for each catalog, and takes each
`page` through MkDocs. `site_writer` then writes the other files, where `site_paths` allows it.
`i18n` fits all this to mkdocs-static-i18n, and `prefetch` renders ahead on a second core.
"""
