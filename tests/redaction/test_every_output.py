"""A secret that is planted by any route is in no file or stream that we write, even if another example shows it."""

import base64
import json
import random
import string
import sys
from urllib.parse import quote

import pytest

from kit import refusals, run, write
from refusals.catalog.loader import load_catalog
from refusals.run.for_site import IncrementalVerifier

pytestmark = pytest.mark.slow

# Each route is the `after` of an entry. @ is the secret.
WRITTEN_IN_A_STEP = {
    "bearer": {"request": "GET /ok", "headers": {"Authorization": "Bearer @"}},
    "header": {"request": "GET /ok", "headers": {"X-API-Key": "@"}},
    "cookie": {"request": "GET /ok", "headers": {"Cookie": "sid=@"}},
    "line": {"request": "GET /ok?access_token=@"},
    "query": {"request": "GET /ok", "query": {"api_key": "@"}},
    "form": {"request": "POST /ok", "form": {"password": "@"}},
    "json": {"request": "POST /ok", "json": {"login": {"clientSecret": "@"}}},
    "body": {"request": "POST /ok", "body": "a=1&passwd=@"},
    "flag": {"run": ["true", "--token", "@"]},
    "xml": {"request": "POST /ok", "body": "<Login><Passcode>@</Passcode></Login>"},
    "multipart": {"request": "POST /ok", "multipart": {"stripe_key": "@"}},
    "deep": {"request": "POST /ok", "json": {"a": [{"b": {"tokens": ["@"]}}]}},
    "admin": {"request": "GET /ok", "headers": {"X-Admin-Key": "@"}},
    "script": {"run": ["sh", "-c", "DB_PASSWORD=@ true"]},
}
REVEALED_BY_RUNNING = {
    "saved": [
        {"request": "GET /give/saved", "save": {"it": "json.value"}},
        {"request": "GET /ok", "headers": {"X-Auth-Token": "${it}"}},
    ],
    "named": {"request": "GET /give/named", "save": {"ticket": "json.value"}},
    "member": {"request": "GET /give/member"},
    "reply_url": {"request": "GET /give/reply_url"},
    "reply_xml": {"request": "GET /give/reply_xml"},
    "reply_form": {"request": "GET /give/reply_form"},
    "reply_header": {"request": "GET /give/reply_header"},
    "reply_list": {"request": "GET /give/reply_list"},
    "key_block": {"request": "GET /give/key_block"},
}
IN_THE_SETTINGS = ("harmless", "env_url", "own_header", "env_literal", "inherited", "inherited_url")
APP = """
    import base64, json, pathlib, urllib.parse

    SECRETS = json.loads(pathlib.Path(__file__).with_name("secrets.json").read_text())

    def app(environ, respond):
        path = environ["PATH_INFO"]
        route = path.rpartition("/")[2]
        headers = []
        if path.startswith("/give/"):
            secret = SECRETS[route]
            headers = [("X-Refresh-Token", secret)] if route == "reply_header" else []
            given = {
                "member": {"refresh_token": secret},
                "reply_url": {"db": f"mysql://app:{secret}@db.invalid"},
                "reply_xml": f"<R><Credentials><SecretAccessKey>{secret}</SecretAccessKey></Credentials></R>",
                "reply_form": f"scope=repo&access_token={secret}",
                "reply_header": {},
                "reply_list": {"data": [{"api_keys": [secret]}]},
                "key_block": f"-----BEGIN {'PRIVATE'} KEY-----\\n{secret}\\n-----END PRIVATE KEY-----",
            }
            status, body = "200 OK", given.get(route, {"value": secret})
        elif route == "ok" and "lang=en" in (environ["QUERY_STRING"] or "lang=en") or "_" in environ["QUERY_STRING"]:
            status, body = "200 OK", {}
        else:
            forms = [[s, urllib.parse.quote(s, ""), base64.b64encode(s.encode()).decode()] for s in SECRETS.values()]
            words = " and ".join(SECRETS.values()) if route == "ok" else "production"
            status, body = "403 Forbidden", {"message": f"Denied in {words}.", "seen": forms}
            body |= {"password": ["This field is required."], "token": "token_too_old", "max_tokens": 4096}
            body |= {"schema": {"api_key": {"type": "string", "description": "From your dashboard"}}}
        respond(status, headers)
        return [(body if isinstance(body, str) else json.dumps(body)).encode()]
"""


class Project:
    def __init__(self, folder, seed, monkeypatch):
        chance = random.Random(seed)
        self.folder = folder
        self.secrets = {}
        for route in (*WRITTEN_IN_A_STEP, *REVEALED_BY_RUNNING, *IN_THE_SETTINGS):
            tail = chance.choices(string.ascii_letters + string.digits + "-_~", k=chance.randint(14, 40))
            self.secrets[route] = f"k{chance.randrange(10)}{''.join(tail)}"
        self.secrets["key_block"] = "".join(chance.choices(string.ascii_letters + string.digits, k=64))
        monkeypatch.setenv("ACME_API_TOKEN", self.secrets["inherited"])
        monkeypatch.setenv("QUEUE", f"amqp://app:{self.secrets['inherited_url']}@queue.invalid")
        # A plain word is no reason to hide that word.
        monkeypatch.setenv("ACME_PASSWORD", "production")
        monkeypatch.setenv("COLOUR", self.secrets["harmless"])
        monkeypatch.setenv("STORE", f"postgres://app:{self.secrets['env_url']}@db.invalid/shop")
        env = {"A": "${env.COLOUR}", "B": "${env.STORE}", "C": "${env.WHERE:-production}"}
        executor = {
            "uses": "http",
            "app": "leaky:app",
            "disposable": True,
            "isolate": "shared" if seed % 2 else "example",
        }
        executor |= {"secrets": ["ticket"], "headers": {"X-Client-Secret": self.secrets["own_header"]}}
        executor["env"] = env | {"APP_SECRET": self.secrets["env_literal"]}
        write(folder, {"mkdocs.yml": "site_name: S\nplugins: [search, refusals]", "docs/index.md": "# Home"})
        write(folder / "catalog", {"leaky.py": APP, "secrets.json": json.dumps(self.secrets)})
        write(folder / "catalog", {"catalog.yml": json.dumps({"executors": {"api": executor}})})
        # These run first, and the second has every written secret in a place that marks none as one.
        self.add("a_first", {"request": "GET /ok", "query": {"lang": "en"}})
        self.add("a_quotes", {"request": "POST /ok", "json": [self.secrets[route] for route in WRITTEN_IN_A_STEP]})
        examples = [{"before": "GET /no", "after": after} for after in REVEALED_BY_RUNNING.values()]
        self.add_entry("running", {"examples": [item | {"before": {"request": "GET /no"}} for item in examples]})
        for route, after in WRITTEN_IN_A_STEP.items():
            written = json.loads(json.dumps(after).replace("@", self.secrets[route]))
            self.add_entry(route, {"skip": "It need not run.", "before": {"request": "GET /no"}, "after": written})

    def add(self, name, after):
        self.add_entry(name, {"before": {"request": "GET /no"}, "after": after})

    def add_entry(self, name, keys):
        entry = {"title": name, "message": "Denied in production."} | keys
        write(self.folder, {f"catalog/refusals/{name}.yml": json.dumps(entry)})

    def output(self, *arguments):
        ran = refusals(*arguments, cwd=self.folder)
        return ran.out + ran.err

    def new_text_after(self, *arguments):
        """What the command prints, and the files that it adds to the catalog."""
        old_files = set((self.folder / "catalog").rglob("*"))
        output = self.output(*arguments)
        new_files = [
            path for path in set((self.folder / "catalog").rglob("*")) - old_files if path.suffix in (".yml", ".json")
        ]
        assert new_files, output
        return output + "".join(path.read_text() for path in new_files)

    def leaks(self, text):
        def forms(secret):
            return secret, quote(secret, ""), base64.b64encode(secret.encode()).decode()

        return [route for route, secret in self.secrets.items() if any(form in text for form in forms(secret))]

    def leaks_in_files(self, *folders):
        files = [path for name in folders for path in (self.folder / name).rglob("*") if path.is_file()]
        assert len(files) >= len(folders)
        return self.leaks("".join(path.read_text(errors="replace") for path in files))


@pytest.fixture(params=[1, 2])
def project(request, tmp_path, monkeypatch):
    return Project(tmp_path, request.param, monkeypatch)


@pytest.fixture
def shared_project(tmp_path, monkeypatch):
    return Project(tmp_path, 3, monkeypatch)


def test_nothing_that_is_published_holds_one(project):
    streams = project.output("verify", "--record", "--format", "json")
    assert json.loads(streams)["summary"]["passed"] == 2 + len(REVEALED_BY_RUNNING)
    built = run(sys.executable, "-m", "mkdocs", "build", "--verbose", "--strict", cwd=project.folder)
    assert built.status == 0, built.err
    streams += built.err + project.output("export", "out", "--no-verify") + project.output("diff", "--all")
    streams += project.output("check") + project.output("guide", "refusal.*")
    guide = project.output("guide", "a_quotes")
    page = (project.folder / "site/refusal/a_quotes.json").read_text()
    for readable in (
        "Denied in production.",
        "This field is required.",
        "token_too_old",
        "4096",
        "From your dashboard",
    ):
        assert readable in guide
        assert readable in page
    streams += project.output("generate", "python", "--output", "out/errors.py")
    assert project.leaks(streams + guide) == []
    assert project.leaks_in_files("site", "out", "catalog/replies") == []


def test_no_report_of_a_failure_holds_one(shared_project):
    project = shared_project
    project.add("a_first", {"request": "GET /no"})
    for format in ("text", "json", "github", "markdown", "junit"):
        report = project.output("verify", "--format", format)
        assert ("Denied" in report, project.leaks(report)) == (True, [])


def test_the_development_server_remembers_what_an_earlier_build_learnt(shared_project):
    project = shared_project
    verifier = IncrementalVerifier()
    verifier.report(load_catalog(project.folder / "catalog")[0])
    project.add("a_first", {"request": "GET /no"})
    report = verifier.report(load_catalog(project.folder / "catalog")[0])
    assert (report.summary["failed"], project.leaks(repr(report))) == (1, [])


def test_a_part_of_a_recorded_catalog_prints_none(shared_project):
    project = shared_project
    project.output("verify", "--record")
    assert refusals("verify", "a_first", "--strict", cwd=project.folder).status == 0
    assert "0 files changed" in project.output("verify", "a_first", "--record")
    project.add("a_first", {"request": "GET /no"})
    tested = run(sys.executable, "-m", "pytest", "--refusals", "catalog", "-k", "a_first", "-l", cwd=project.folder)
    for stream in (tested.out, project.output("verify", "a_first"), project.output("verify", "--shard", "1/99")):
        assert "Denied" in stream
        assert project.leaks(stream) == []


@pytest.mark.parametrize(
    "arguments",
    [
        ("verify", "a_first", "--record"),
        ("verify", "--shard", "1/99", "--record"),
        ("new", "x", "--before", "GET /ok?lang=xx", "--after", "GET /ok"),
        ("probe", "a_first", "--write"),
    ],
    ids=" ".join,
)
def test_a_part_of_a_catalog_with_no_recordings_writes_none(shared_project, arguments):
    project = shared_project
    written = project.new_text_after(*arguments)
    assert "Denied in" in written
    assert project.leaks(written) == []


def test_an_import_of_traffic_writes_none(shared_project):
    project = shared_project
    secrets = project.secrets
    secrets["recorded_only"] = "OnlyInTheFile9"
    body = {"a": [{"new_password_again": secrets["recorded_only"]}], "passcode": "4417"}
    refusal = {"code": "denied", "message": f"Not with {secrets['inherited']} or {secrets['reply_xml']}."}
    entries = []
    for count, status, reply in ((0, 422, refusal), (1, 200, {})):
        request = {"method": "POST", "url": f"https://shop.invalid/bot{secrets['inherited']}/ok"}
        request["headers"] = [{"name": "DD-APPLICATION-KEY", "value": secrets["recorded_only"]}]
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(body | {"count": count})}
        entries.append({"request": request, "response": {"status": status, "content": {"text": json.dumps(reply)}}})
    write(project.folder, {"traffic.har": json.dumps({"log": {"entries": entries}})})
    written = project.new_text_after("import", "traffic.har")
    assert "/bot${env.ACME_API_TOKEN}/ok" in written
    assert "4417" not in written
    assert project.leaks(written) == []


def test_an_import_of_a_list_writes_none(shared_project):
    project = shared_project
    write(project.folder, {"errors.csv": f"code,message\nno_key,The key {project.secrets['inherited']} is unknown.\n"})
    written = project.new_text_after("import", "errors.csv")
    assert "is unknown" in written
    assert project.leaks(written) == []


def test_a_draft_holds_no_secret_that_only_its_fix_reveals(make_catalog):
    script = 'KEY=made-up-key-000417; [ "$1" ] && echo api_key=$KEY && exit; echo "The key $KEY is in use."; exit 1'
    folder = make_catalog({"catalog.yml": "executors: {a: {uses: cli}}", "tool.sh": script})
    steps = ("--before", "sh ${catalog}/tool.sh", "--after", "sh ${catalog}/tool.sh show")
    assert "The key {value} is in use." in refusals("new", "x", *steps, "--dry-run", "--catalog", folder).out


def test_a_probe_reports_and_drafts_none(tmp_path, monkeypatch):
    project = Project(tmp_path, 5, monkeypatch)
    everything = [REVEALED_BY_RUNNING[route] for route in REVEALED_BY_RUNNING if route != "saved"]
    everything += [*REVEALED_BY_RUNNING["saved"], {"request": "GET /ok", "query": {"lang": "en"}}]
    for name in ("a_first", "a_quotes", "running"):
        (tmp_path / f"catalog/refusals/{name}.yml").unlink()
    project.add("all", everything)
    before = set((tmp_path / "catalog/refusals").iterdir())
    report = project.output("probe", "--write")
    drafts = [path.read_text() for path in set((tmp_path / "catalog/refusals").iterdir()) - before]
    assert "Denied" in report
    assert project.leaks(report + "".join(drafts)) == []


@pytest.mark.parametrize("output", ['{"access": "made-up", "pin": 4417}', "made-up 4417"])
def test_a_secret_that_a_step_fails_to_save_is_not_shown(make_catalog, output):
    entry = {"title": "T", "retry": "never", "before": "false"}
    entry["setup"] = {"run": "cat login", "files": {"login": output}, "save": {"token": "json.token"}}
    files = {
        "catalog.yml": "executors: {a: {uses: cli, secrets: token}}",
        "refusals/a.yml": json.dumps(entry, indent=1),
    }
    ran = refusals("verify", "--catalog", make_catalog(files))
    assert "nothing_saved" in ran.out
    assert "made-up" not in ran.out
    assert "4417" not in ran.out
