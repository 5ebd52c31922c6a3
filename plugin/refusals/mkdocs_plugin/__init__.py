"""The MkDocs plugin. This is the only package that imports MkDocs."""
