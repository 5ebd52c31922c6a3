"""Writes the published JSON.

`documents` defines and fills the documents, and derives most of their members from the catalog's keys. `schemas`
describes both those documents and the user's files.
"""
