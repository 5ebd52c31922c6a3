"""Finds working calls for the operations that have no example, and the changes to them that are worth confirming.

`operations` reads what a tool offers, as `shapes`. `walk` finds a call for each on one `running_tool`: it chooses which
earlier `recipes` to build on, and `search` corrects the arguments with `values`. Then `screening` sends the `changes`
of each working call. All of this is guesswork, so a finding counts only once it is confirmed in a new sandbox.
"""
