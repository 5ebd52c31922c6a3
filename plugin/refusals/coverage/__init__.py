"""`refusals coverage`: compares the codes that a tool can send with those in the catalog."""
