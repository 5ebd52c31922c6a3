"""The MkDocs plugin. This is the only package that imports MkDocs.

Start at `plugin`, whose hooks pass their work to `build`. A build has one `mount` for each catalog.
`i18n` and `nav_setting` fit it to other plugins, and `serve_errors` shows its errors in the browser.
"""
