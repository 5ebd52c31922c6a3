"""No false claim about a worked command, API or module stays verified. `experiment` says what runs on the real tool."""

import pytest

from falsification.checks import OTHER_CASES, check_catalog


@pytest.mark.slow
@pytest.mark.parametrize("name", OTHER_CASES)
def test_no_change_survives_without_a_reason(name):
    check_catalog(name)
