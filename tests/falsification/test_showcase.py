"""No false claim about the showcase stays verified. `experiment` says what runs on the real tool."""

import pytest

from falsification.checks import check_catalog


@pytest.mark.slow
def test_no_change_survives_without_a_reason():
    check_catalog("showcase")
