"""Builds a site with Zensical, which has no plugins of third parties. Start at `build`.

`project` reads the user's config. `stage` copies their pages and adds ours in a cache folder, where Zensical builds
them, with `extension` in its Markdown renderer. `build` then puts our HTML into the result, and `serve` repeats that.
"""
