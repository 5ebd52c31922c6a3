"""One catalog of a tool's errors: verified against the tool, published, and raised at run time."""

from refusals.refused import Refused

__all__ = ["Refused"]
