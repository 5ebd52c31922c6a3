"""`refusals check --site`: checks that a deployed site serves every entry at its URLs.

Start at `check`. It fetches the URLs that `addresses` lists, and `mismatch` judges each file.
"""
