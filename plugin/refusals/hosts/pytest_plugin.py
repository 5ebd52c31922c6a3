"""The pytest plugin under its first released path."""

from refusals.pytest_plugin.plugin import pytest_addoption, pytest_configure

__all__ = ["pytest_addoption", "pytest_configure"]
