"""`refusals probe`: changes working calls in small ways, and reports errors that are not in the catalog."""
