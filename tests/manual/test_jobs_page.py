"""The manual's page on asynchronous jobs, followed as a reader would."""

import pytest

from manual.pages import follow

pytestmark = pytest.mark.slow


def test_the_page_can_be_followed(tmp_path):
    assert follow("site_src/manual/jobs.md", tmp_path) == 6
