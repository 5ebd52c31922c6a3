"""What `refusals init` adds to a folder."""
