"""The pytest plugin, which runs each example of a catalog as a test."""
