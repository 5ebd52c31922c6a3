"""Warns about entries that are valid but would not help their reader."""
