"""Bends calls that are known to work, and reports what the tool answers that nobody wrote down."""
