"""What a tool imports."""
