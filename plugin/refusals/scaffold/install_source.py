"""Where this copy of refusals was installed from, as a line of requirements.txt."""

import re
from collections.abc import Mapping
from importlib import metadata
from typing import Any

from refusals.json_values import parse_json

DISTRIBUTION = "mkdocs-refusals"


def installed_from() -> Mapping[str, Any]:
    """The record that PEP 610 has installers keep. Empty if there is none."""
    try:
        record = parse_json(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "")
    except metadata.PackageNotFoundError:
        return {}
    return record if isinstance(record, dict) else {}


def requirement(record: Mapping[str, Any], *, mcp: bool) -> tuple[str, bool]:
    """The line, and whether it will work on another machine."""
    name = DISTRIBUTION + ("[mcp]" if mcp else "")
    if not (url := record.get("url")):
        # The bare name would install whatever a stranger has published under it.
        return f"{name} @ git+https://HOST/OWNER/REPOSITORY", False
    url = re.sub(r"^(https?://)(?!\$\{)[^/@]*@", r"\1", url)
    portable = not url.startswith("file:")
    if vcs := record.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{name} @ {url}" + (f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""), portable
