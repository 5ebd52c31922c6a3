"""Measures `refusals` and comparable tools, its peers, on the same content and in the same run: `make bench`."""
