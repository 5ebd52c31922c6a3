"""Reads a catalog's files into frozen entries that know their line. Start at `loader.load_catalog`.

A file's text becomes nodes (`yaml_nodes`, `yaml_repair`), and `reader` turns the nodes into the classes of `model`.
Then come the checks: of single values (`values`), of keys together (`consistency`), and across files (`paths`,
`links`).

`markdown_scanner` tells the code in an author's Markdown from its prose, and `prose` finds the links and sections.
"""
