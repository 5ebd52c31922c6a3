"""Writes the Markdown version of each page, which is also the guide's text.

`entries` writes an entry and `examples` its examples, whose refusals `replies` shortens. `llms` writes the lists of
links for agents. `commonmark` escapes text, and `conversion` adapts an author's Markdown to each reader.
"""
