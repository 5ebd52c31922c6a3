"""Writes the published JSON.

`documents` defines and fills the documents. `members` derives most of their members from the catalog's keys, so a new
key needs no edit here. `schemas` describes both those documents and the user's files.
"""
