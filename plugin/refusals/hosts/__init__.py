"""Adapters that hand our work to other programs."""
