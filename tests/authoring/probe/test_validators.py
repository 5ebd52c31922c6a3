"""The changes that real validators reject, finishing drafts with them, and `--ignore`."""

import pytest

from kit import refusals

pytestmark = pytest.mark.slow

API = """
    import json

    names = set()

    def refusal(environ):
        if environ["REQUEST_METHOD"] != "POST":
            return 405, "method"
        if "HTTP_X_API_KEY" not in environ:
            return 401, "anonymous"
        if environ["HTTP_X_API_KEY"] == "guest":
            return 403, "guest"
        if environ.get("CONTENT_TYPE") != "application/json":
            return 415, "media"
        try:
            body = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"] or 0)))
        except ValueError:
            return 400, "malformed"
        name, size = str(body.get("name")), body.get("size")
        if len(name) > 255:
            return 400, "long"
        if isinstance(size, int) and not 0 <= size < 2**31:
            return 400, "negative" if size < 0 else "huge"
        if name in names:
            return 409, "taken"
        names.add(name)

    def app(environ, start_response):
        status, code = refusal(environ) or (200, None)
        start_response(f"{status} Status", [])
        return [json.dumps({"code": code, "message": f"This call is {code}."}).encode()]

    def lenient(environ, start_response):
        start_response("200 OK" if environ["REQUEST_METHOD"] == "POST" else "405 No", [])
        return []
"""
SETTINGS = """
    executors:
      api:
        uses: http
        disposable: true
        app: api:APP
        code_at: json.code
        headers: {X-Api-Key: owner}
        roles:
          guest: {headers: {X-Api-Key: guest}}
          unsaved: {headers: {X-Api-Key: "${later}"}}
          unset: {headers: {X-Api-Key: "${env.NO_SUCH_KEY}"}}
"""
TOPIC = "title: T\ncalls: {request: POST /shelves, json: {name: top, size: 1}, save: {later: status}}"
LOCKERS = """
    from refusals import Refused

    def rent(size=None, **others):
        if not isinstance(size, str):
            raise Refused("bad_size", "Text, please.")
        if size != "small":
            raise Refused("bad_size", "We have never built a locker like that one.")
        return others
"""


@pytest.fixture
def shelves(make_catalog):
    def make(app):
        return make_catalog({"catalog.yml": SETTINGS.replace("APP", app), "api.py": API, "topics/t.yml": TOPIC})

    return make


@pytest.fixture
def lockers(make_catalog):
    def make(stub=None):
        files = {
            "catalog.yml": "executors: {t: {uses: python, disposable: true, target: lockers, code_at: json.code}}",
            "lockers.py": LOCKERS,
            "topics/t.yml": "title: T\ncalls: {tool: rent, args: {size: small}}",
        }
        if stub:
            files["refusals/bad_size.yml"] = stub
        return make_catalog(files)

    return make


def test_each_rejected_change_becomes_an_entry(shelves, entries):
    folder = shelves("app")
    assert refusals("probe", "--catalog", folder, "--write").status == 0
    found = entries(folder)
    assert set(found) == {"method", "anonymous", "guest", "media", "malformed", "long", "negative", "huge", "taken"}
    (example,) = found["taken"].examples
    assert [step.json["name"] for step in example.steps] == ["top", "top", "top2"]


def test_accepting_these_changes_is_no_defect_and_nor_is_a_bare_405(shelves):
    ran = refusals("probe", "--catalog", shelves("lenient"), "--format", "json")
    assert [found["details"]["name"] for found in ran.json["diagnostics"]] == ["ignored_argument:POST /shelves"]


def test_a_skipped_entry_is_no_warning_and_is_finished_once_for_all_wordings(lockers, entries):
    folder = lockers("# Ours.\ntitle: No such size\nskip: Not now.\n")
    ran = refusals("probe", "--catalog", folder, "--strict")
    assert (ran.status, ran.out.splitlines()[0]) == (0, "--write could finish 1 draft: bad_size.")
    assert "Finished 1 draft." in refusals("probe", "--catalog", folder, "--write").out
    assert [(name, len(entry.examples)) for name, entry in entries(folder).items()] == [("bad_size", 1)]
    finished = (folder / "refusals/bad_size.yml").read_text()
    assert finished.startswith("# Ours.\ntitle: No such size\n")
    assert refusals("probe", "--catalog", folder, "--write", "--strict").status == 0
    assert (folder / "refusals/bad_size.yml").read_text() == finished


def test_a_draft_whose_claim_is_false_stays_as_it_is(lockers):
    stub = "title: No such size\nfields: {sizes: The sizes that exist.}\nskip: Not now.\n"
    folder = lockers(stub)
    assert "bad_size still has no example" in refusals("probe", "--catalog", folder, "--write").out
    assert (folder / "refusals/bad_size.yml").read_text() == stub


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("undocumented_refusal", set()),
        ("undocumented_refusal:bad_size", set()),
        ("*:rent", set()),
        ("undocumented_refusal:other", {"undocumented_refusal", "unused_ignore"}),
    ],
)
def test_a_diagnostic_is_ignored_by_name(lockers, name, codes):
    assert set(refusals("probe", "--catalog", lockers(), "--ignore", name, "--format", "json").codes) == codes
