"""Gives entries as text for an agent, by name or in answer to a question."""
