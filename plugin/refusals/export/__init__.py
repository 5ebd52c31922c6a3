"""`refusals export`: writes the pages for a site generator that loads no MkDocs plugin."""
