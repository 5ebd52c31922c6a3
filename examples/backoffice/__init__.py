"""The back office of a fictional instrument maker: a tool set that takes every refusal from catalog/."""

__version__ = "1.1.0"
