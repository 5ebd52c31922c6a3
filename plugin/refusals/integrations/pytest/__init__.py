"""The pytest plugin, which runs each example of a catalog as a test.

`plugin` is the entry point, and `collection` does the work.
"""
