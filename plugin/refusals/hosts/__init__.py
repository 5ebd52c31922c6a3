"""The first released paths of the two plugins. Installed entry points and `pytest -p` may still name them."""
