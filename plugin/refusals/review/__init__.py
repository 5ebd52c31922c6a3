"""The commands that judge a catalog or a deployed site: `lint`, `diff`, `coverage` and `site_check`."""
