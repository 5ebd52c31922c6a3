"""The manual's page on recorded traffic, followed as a reader would."""

import re

import pytest

from kit import ROOT
from manual.pages import follow
from refusals.authoring.importing.traffic.pairing import REACH
from refusals.formats import har, har_stream
from refusals.model.limits import MIB

PAGE = "site_src/manual/traffic.md"


@pytest.mark.slow
def test_the_page_can_be_followed(tmp_path):
    assert follow(PAGE, tmp_path) == 3


def test_the_limits_are_the_real_ones():
    table = (ROOT / PAGE).read_text().partition("## Limits")[2]
    stated = re.findall(r"^\| [A-Z][^|]+ \| (\d[\d,]*)", table, re.MULTILINE)
    sizes = [har.MAX_FILE_BYTES // MIB, har_stream.MAX_VALUE_LENGTH // MIB, har.MAX_REQUEST_BYTES // 1024]
    assert stated == [f"{number:,}" for number in (*sizes, har.MAX_REPLY_BYTES // MIB, REACH)]
