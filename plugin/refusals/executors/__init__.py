"""The seam between `refusals` and a tool, and the four built-in executors."""
