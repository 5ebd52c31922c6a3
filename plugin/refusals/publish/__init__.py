"""A catalog and a report become files, as values in memory."""
