"""Chooses a media type for an HTTP Accept header, by RFC 9110."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_QUALITY = re.compile(r";\s*q\s*=\s*(?P<value>[01](?:\.[0-9]*)?|\.[0-9]+)")


class _Preference(NamedTuple):
    """How much a client wants a media type. It sorts by quality first."""

    quality: float
    # 2 for text/plain, 1 for text/*, and 0 for */*.
    specificity: int = 0


def negotiate(accept: str, offered: Sequence[str]) -> str | None:
    """Return the offered type that the header prefers, or None if it accepts none. In a tie the first one wins."""
    qualities = _parse_qualities(accept)
    if not qualities:
        return offered[0]
    best = max(offered, key=lambda media_type: _preference(media_type, qualities))
    if _preference(best, qualities).quality > 0:
        return best
    return None


def _parse_qualities(accept: str) -> dict[str, float]:
    qualities: dict[str, float] = {}
    for item in accept.lower().split(","):
        if not item.strip():
            continue
        media_range = item.partition(";")[0].strip()
        stated = _QUALITY.search(item)
        qualities.setdefault(media_range, float(stated["value"]) if stated else 1.0)
    return qualities


def _preference(media_type: str, qualities: dict[str, float]) -> _Preference:
    """The most specific range that matches gives the quality."""
    main_type = media_type.partition("/")[0]
    for media_range, specificity in ((media_type, 2), (f"{main_type}/*", 1), ("*/*", 0)):
        if media_range in qualities:
            return _Preference(qualities[media_range], specificity)
    return _Preference(0.0)
