"""Measures `refusals` beside its peers, on the same content and in the same run: `make bench`."""
