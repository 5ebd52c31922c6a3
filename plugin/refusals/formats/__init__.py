"""Reads files that were written for other programs: OpenAPI documents and lists of error codes."""
