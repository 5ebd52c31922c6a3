"""`refusals coverage` with no --regex: calls of `refuse` and of generated functions."""

import pytest

from kit import ROOT, refusals, write

CATALOG = {
    "catalog/catalog.yml": "title: Acme",
    "catalog/refusals/stale_etag.yml": """
        title: Stale
        code: E1
        aliases: [old_etag]
        message: It is {id}.
        fix: Ask {who}.
        fields: {from: The first.}
        skip: No tool.
    """,
    "catalog/refusals/busy.yml": "title: Busy\ncode: null\nskip: No tool.",
    "catalog/refusals/locked.yml": "title: Locked\nretired: {since: '2'}",
}


@pytest.fixture
def cover(tmp_path):
    write(tmp_path, CATALOG)
    refusals("generate", "python", "--output", "src/acme/errors.py", cwd=tmp_path)
    refusals("generate", "typescript", "--output", "src/acme/errors.ts", cwd=tmp_path)

    def run(files, *arguments):
        write(tmp_path / "src/acme", files)
        return refusals("coverage", "--format", "json", "src", *arguments, cwd=tmp_path)

    return run


def found(ran):
    return [(item["code"], item["line"], item["column"]) for item in ran.json["diagnostics"]]


@pytest.mark.parametrize(
    "source",
    [
        'catalog.refuse("stale_etag", id=1, **more)',
        'load().refuse(\n    "old_etag" if old else "refusal.busy", **values)',
        'refuse("E1", values)',
        'catalog.install(app, invalid="stale_etag")',
        "from acme.errors import stale_etag as stale, guide\nstale(id=1, from_=2, who=3), guide()",
        "from acme import errors\nerrors.stale_etag(id=1, from_=2)",
        "from . import errors as e\ne.stale_etag(id=1, from_=2)",
        "from ..acme.errors import *\nstale_etag(id=1, from_=2), print()",
        "import acme.errors\nacme.errors.stale_etag(id=1, from_=2)",
    ],
)
def test_a_right_call_in_python(cover, source):
    assert found(cover({"tool.py": source})) == []


@pytest.mark.parametrize(
    "source",
    [
        'import { Refused, staleEtag as stale } from "./errors.js"\nstale({ id: f(1, {x: [2, 3]}), "from": "},x", })',
        "import * as errors from '../acme/errors';\nerrors\n  .staleEtag({ id, /* x, */ from, who })",
        'import {\n  type Refused,\n  staleEtag,\n} from "@/acme/errors";\nstaleEtag({ ...rest })',
        'const { staleEtag: stale } = require("./errors.js");\nstale(values)',
        'const errors = require("./errors");\nconst quote = /["`/]/; errors.staleEtag({ id, from }); `x`',
        "this.refuse(`stale_etag`, { id, from }); refuse(`${name}`); refuse('a' + b)",
    ],
)
def test_a_right_call_in_typescript(cover, source):
    assert found(cover({"tool.ts": source})) == []


def test_wrong_calls_in_python(cover):
    source = """
        from acme import errors
        é = catalog.refuse("stale_etga", id=1)
        errors.stale_etag(id=1,
            form_=2)
        errors.stale_etag(id=1)
        errors.E1()
        errors.locked()
        catalog.refuse("busy", id=1)
    """
    ran = cover({"tool.py": source})
    assert ran.status == 1
    assert found(ran) == [
        *(("undocumented_code", 2, 20), ("wrong_values", 4, 5), ("wrong_values", 5, 1)),
        *(("undocumented_code", 6, 1), ("retired_code", 7, 1), ("wrong_values", 8, 24)),
    ]
    wrong_name, wrong_value, missing = ran.json["diagnostics"][:3]
    assert 'did you mean "stale_etag"?' in wrong_name["fix"]
    assert 'did you mean "from_"?' in wrong_value["fix"]
    assert missing["message"] == 'refusal.stale_etag needs a value for "from_"'


def test_wrong_calls_in_typescript(cover):
    source = """
        import { staleEtag, staleEtga } from "./errors.js";
        staleEtga({ id });
        staleEtag({ id, form: 2 });
        staleEtag();
        refuse("new_one");
    """
    expected = [("undocumented_code", 2, 1), ("wrong_values", 3, 17), ("wrong_values", 4, 1)]
    assert found(cover({"tool.ts": source})) == [*expected, ("undocumented_code", 5, 9)]
    assert found(cover({}, "--ignore", "new_*")) == expected


def test_a_code_of_several_entries_names_none(cover, tmp_path):
    write(tmp_path, {"catalog/refusals/other.yml": "title: Other\ncode: E1\nskip: No tool."})
    (diagnostic,) = cover({"tool.py": 'refuse("E1")'}).json["diagnostics"]
    assert diagnostic["fix"] == "name one of other, stale_etag."


def test_what_is_no_call_of_ours(cover):
    files = {
        "a.py": '# refuse("a")\n"refuse(\'a\')"\nfrom other.errors import stale_etag\nstale_etag()\nrefuse(name)',
        "b.ts": """
            import { staleEtag } from "./other/errors.js";
            import { busy } from "./errors.js";
            // refuse("a")
            /* busy() */ staleEtag("refuse('a')", queue.busy(), queue().busy());
        """,
        "c.md": 'refuse("a")',
    }
    assert cover(files).codes == ["no_codes"]


def test_an_entry_that_only_the_generated_module_has_is_not_found(cover):
    assert cover({"tool.py": 'refuse("busy")'}).codes == ["code_not_found"]
    assert cover({}, "--regex", r'"(E1|busy)"').codes == ["code_not_found"]


def test_a_file_that_python_cannot_parse_is_reported(cover):
    files = {"a.py": 'refuse("stale_etag", **values)', "b.py": 'pass\nrefuse("a"'}
    assert found(cover(files)) == [("unreadable_file", 2, 1)]


def test_the_showcase_needs_no_regex():
    ran = refusals("coverage", "--strict", "examples/backoffice", cwd=ROOT)
    assert ran.status == 0, ran.out
