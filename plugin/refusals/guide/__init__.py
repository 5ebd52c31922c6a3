"""Gives entries as text for an agent, by name or in answer to a question.

Start at `answers`. It finds entries with `lookup` and `search`, and gets their text from a `source`: a catalog's
folder, or a deployed site (`site_source`).
"""
