"""Adapters for the programs that host us: `mkdocs`, `pytest`, and `export` for other site generators."""
