"""No false claim about a worked MCP server stays verified. `experiment` says what runs on the real tool."""

import pytest

from falsification.checks import MCP_CASES, check_catalog


@pytest.mark.slow
@pytest.mark.parametrize("name", MCP_CASES)
def test_no_change_survives_without_a_reason(name):
    check_catalog(name)
