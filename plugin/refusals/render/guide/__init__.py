"""Gives entries as text for an agent, by name or in answer to a question.

Start at `answers`. It finds entries by name with `lookup`, and gets their text from a `source`: a catalog's folder, or
a deployed site (`site_source`, with `site_fetch`). For a question, `search` chooses entries and `passages` cuts them.
"""
