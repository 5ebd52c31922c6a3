"""Prints pip constraints that hold each package of pyproject.toml at the lowest version that is declared for it."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path(__file__).parents[2].joinpath("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["mcp"] + extras["test"]:
    bound = re.match(r"(?P<name>[\w.-]+).*>=(?P<version>[\d.]+)", requirement)
    if bound:
        print(f"{bound['name']}=={bound['version']}")
    elif requirement not in extras["test"]:
        raise SystemExit(f"pyproject.toml: give {requirement} a lowest version, with >=.")
# The MCP SDK needs this. Later versions need a later Starlette, and pip would download each to find that out.
print("sse-starlette==3.0.3")
