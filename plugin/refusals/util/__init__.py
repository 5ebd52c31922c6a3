"""Helpers for files, URLs, JSON and YAML. They know nothing about catalogs."""
