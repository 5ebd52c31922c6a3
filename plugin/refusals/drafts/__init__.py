"""Writes the file of a new entry, for the commands `new`, `import` and `probe`."""
