"""`refusals new`: drafts an entry from one wrong call. `shorthand` reads the typed steps, and `run` does the rest."""
