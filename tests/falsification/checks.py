"""The one test that every catalog gets. The catalogs are spread over three files, so that xdist can split them."""

from falsification.counts import count, stored_counts
from falsification.experiment import CATALOGS, falsify, unexplained

MCP_CASES = [name for name in CATALOGS if name.startswith("mcp-")]
OTHER_CASES = [name for name in CATALOGS if name not in ("showcase", *MCP_CASES)]


def check_catalog(name: str) -> None:
    """Fail if a false claim stays in `checked` with no reason, or if README.md has other counts."""
    trials = falsify(name)
    survivors = unexplained(trials)
    assert not survivors, "\n".join(survivors)
    assert count(trials) == stored_counts().get(name), f"run `make falsification CATALOGS={name}`"
