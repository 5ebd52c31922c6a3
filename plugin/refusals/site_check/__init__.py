"""`refusals check --site`: checks that a deployed site serves every entry at its URLs."""
