"""`refusals init`: adds a site, a catalog and workflows to a folder."""
