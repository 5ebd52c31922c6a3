from pathlib import Path

import pytest

from refusals.catalog.loader import load_catalog


@pytest.fixture
def entries():
    """The refusals of a catalog by name, as the loader reads them. It must load without a finding."""

    def read(folder):
        catalog, findings = load_catalog(folder)
        assert findings == []
        return {entry.name: entry for entry in catalog.refusals}

    return read


@pytest.fixture
def desk(make_catalog):
    """A catalog, with no entries, for samples/desk.py as functions and as an app."""
    settings = """
        executor: tool
        executors:
          tool:
            uses: python
            target: desk
            code_at: json.code
            readback: {tool: log}
            env: {DESK_TOKEN: "${env.TOKEN:-}"}
          api: {uses: http, app: "desk:app"}
          shared: {uses: http, app: "desk:app", isolate: shared}
          git: {uses: cli, refuses_with: [1, 128], setup: git init -q}
    """
    return make_catalog({"catalog.yml": settings, "desk.py": (Path(__file__).parent / "samples/desk.py").read_bytes()})
