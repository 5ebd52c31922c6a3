"""Entries that we write for the user: from two calls, or from a list of codes."""
