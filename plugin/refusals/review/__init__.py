"""Judgements about a catalog that go beyond its examples."""
