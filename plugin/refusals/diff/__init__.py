"""`refusals diff`: compares two versions of a catalog, and finds the breaking changes."""
