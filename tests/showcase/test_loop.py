"""An agent's whole loop against the real server, knowing only what the server tells it."""

import asyncio
import json
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from kit import ROOT

pytestmark = pytest.mark.slow

SERVER = StdioServerParameters(command=sys.executable, args=["-m", "examples.backoffice", "mcp"], cwd=ROOT)
SERIES = [{"column": "Barometers", "label": "Model 7"}, {"column": "Sextants"}]
SPEC = {"mark": "bar", "labels": "Month", "series": SERIES, "stacked": True}


def test_wrong_call_refusal_guide_right_call():
    async def loop():
        async with Client(SERVER) as client:
            refusal = await client.call_tool("add_chart", {"workbook": "sales", "tab": "Units", "spec": SPEC})
            assert (refusal.is_error, refusal.structured_content["code"]) == (True, "chart_key_unknown")

            tool, ids = re.search(r"^More: (\w+)\((.*)\)$", refusal.content[0].text, re.MULTILINE).groups()
            page = (await client.call_tool(tool, {"ids": json.loads(ids)})).content[0].text
            assert refusal.structured_content["message"] in page

            tool, arguments = re.search(r"^Right call: `(\w+) (.*)`$", page, re.MULTILINE).groups()
            return await client.call_tool(tool, json.loads(arguments))

    result = asyncio.run(loop())
    assert not result.is_error
    assert (result.structured_content["chart"], result.structured_content["stack"]) == (1, "total")
