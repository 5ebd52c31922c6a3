"""Finds where this copy of refusals was installed from, and writes that as a line of requirements.txt."""

import re
from collections.abc import Mapping
from importlib import metadata
from typing import Any, NamedTuple

from refusals.util.json_values import parse_json

DISTRIBUTION = "mkdocs-refusals"
# A user name and password in a URL. Those that are written as `${VARIABLES}` are no secret.
_CREDENTIALS = re.compile(r"^(?P<scheme>https?://)(?!\$\{)[^/@]*@")


class Requirement(NamedTuple):
    """A line of requirements.txt, and whether it works on another machine."""

    line: str
    is_portable: bool


def install_record() -> Mapping[str, Any]:
    """Return the record of the source that an installer keeps under PEP 610. It is empty if there is none."""
    try:
        text = metadata.distribution(DISTRIBUTION).read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return {}
    record = parse_json(text or "")
    if not isinstance(record, dict):
        return {}
    return record


def requirement(record: Mapping[str, Any], *, mcp: bool) -> Requirement:
    """Return the requirement that installs the source in `record`, with the `mcp` extra if it is asked for."""
    name = DISTRIBUTION
    if mcp:
        name += "[mcp]"
    if not record.get("url"):
        # The name alone would install whatever a stranger has published under it.
        return Requirement(f"{name} @ git+https://HOST/OWNER/REPOSITORY", is_portable=False)
    url = _CREDENTIALS.sub(r"\g<scheme>", record["url"])
    is_portable = not url.startswith("file:")
    vcs = record.get("vcs_info")
    if vcs:
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "subdirectory" in record:
        url += f"#subdirectory={record['subdirectory']}"
    return Requirement(f"{name} @ {url}", is_portable)
