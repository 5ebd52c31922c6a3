"""Plays and judges examples, and yields a report."""
