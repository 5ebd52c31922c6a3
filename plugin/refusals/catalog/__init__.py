"""Files become frozen entries that know their line."""
