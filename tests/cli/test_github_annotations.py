"""`--format github`."""

import re
from urllib.parse import unquote

from kit import CLI_CATALOG, refusals, write


def test_an_annotation_is_one_escaped_line_on_the_entrys_line(tmp_path):
    entry = 'title: A\nskip: Later.\nwhy: B\nfix: C\nlanded: nothing\nfields:\n  "50%0A\\r\\n::error::x,y": D\n'
    entry += "status: 404\n"
    write(tmp_path / "api", {"catalog/catalog.yml": CLI_CATALOG, "catalog/refusals/a,b: 1%/entry.yml": entry})
    ran = refusals("check", "--format", "github", cwd=tmp_path / "api", env={"GITHUB_WORKSPACE": str(tmp_path)})
    annotation, closing = ran.out.splitlines()
    properties, message = re.fullmatch("::warning ([^:]*)::(.*)", annotation).groups()
    assert {name: unquote(value) for name, value in (pair.split("=") for pair in properties.split(","))} == {
        "file": "api/catalog/refusals/a,b: 1%/entry.yml",
        "line": "6",
        "col": "1",
        "title": "field_name",
    }
    assert '"50%0A\\r\n::error::x,y"' in unquote(message)
    assert closing == "Checked 1 entry. 1 warning."
