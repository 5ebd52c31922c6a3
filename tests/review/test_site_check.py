"""`refusals check --site`, against a built site that each test damages in one way."""

import json
import shutil

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

from fixtures.sites import QuietFileHandler, http_server
from kit import free_port, refusals, write

pytestmark = pytest.mark.slow

OTHER_KEYS = "why: Because.\nfix: Try again.\nlanded: nothing\nskip: No tool yet.\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project, the folder that a server serves, and the address under which the project's site belongs."""
    served = tmp_path_factory.mktemp("served")
    with http_server(QuietFileHandler, directory=served) as origin:
        url = f"{origin}/docs/"
        files = {
            "mkdocs.yml": "site_name: Acme\nplugins: [{refusals: {verify: false}}]",
            "docs/index.md": "# Acme",
            "catalog/catalog.yml": f"base_url: ${{env.SITE_URL:-{url}}}",
            "catalog/refusals/stale.yml": f"title: Stale\nstatus: 412\naliases: [outdated]\n{OTHER_KEYS}",
            "catalog/refusals/quota.yml": f"title: Quota\ntype: {url}problems/quota\n{OTHER_KEYS}",
            "catalog/refusals/urn.yml": f"title: Not ours to fetch\ntype: urn:acme:urn\n{OTHER_KEYS}",
            "catalog/topics/editing.md": "---\ntitle: Editing\n---\n## Größe {#größe}\n\nKeep it small.",
        }
        project = write(tmp_path_factory.mktemp("project"), files)
        build(load_config(str(project / "mkdocs.yml")))
        yield project, served, url


@pytest.fixture
def site(built):
    """A fresh copy of the built site in the served folder, for a test to damage."""
    project, served, _ = built
    for folder in served.iterdir():
        shutil.rmtree(folder)
    return shutil.copytree(project / "site", served / "docs", ignore=shutil.ignore_patterns("css", "js", "webfonts"))


def check(built, url=None, env=None):
    return refusals("check", "--site", url or built[2], "--format", "json", cwd=built[0], env=env)


def test_a_complete_site_passes(built, site):
    assert (
        refusals("check", "--strict", "--site", built[2], cwd=built[0]).out == "Checked 4 entries and 32 addresses.\n"
    )
    assert check(built, built[2].rstrip("/")).codes == []


@pytest.mark.parametrize(
    "path",
    [
        *("refusal/stale.md", "refusal/stale.txt", "refusal/stale.json", "refusal/stale/index.md"),
        *("refusal/outdated.md", "problems/quota.json", "topic/editing/größe.md"),
    ],
)
def test_a_missing_file(built, site, path):
    (site / path).unlink()
    ran = check(built)
    assert (ran.codes, ran.status) == (["site_unreachable"], 1)
    assert ran.json["diagnostics"][0]["message"].endswith("answered 404")
    assert ran.json["diagnostics"][0]["line"]


@pytest.mark.parametrize(
    ("path", "source", "words"),
    [
        ("refusal/stale/index.html", "refusal/quota/index.html", "is refusal.quota, not refusal.stale"),
        ("refusal/stale/index.html", "index.html", "is not the page of refusal.stale"),
        ("refusal/outdated/index.html", "refusal/index.html", "is not the page of refusal.stale"),
        ("problems/quota/index.html", "refusal/stale/index.html", "is refusal.stale, not refusal.quota"),
        ("refusal/stale.md", "refusal/quota.md", "is refusal.quota, not refusal.stale"),
        ("refusal/stale.md", "refusal/stale/index.html", "is not the text of refusal.stale"),
        ("refusal/stale.json", "refusal/quota.json", "is refusal.quota, not refusal.stale"),
        ("refusal/stale.json", "index.html", "is not the json of refusal.stale"),
        ("topic/editing/größe.md", "topic/editing.md", "is topic.editing, not topic.editing#größe"),
    ],
)
def test_an_answer_that_is_another_page(built, site, path, source, words):
    shutil.copy(site / source, site / path)
    ran = check(built)
    assert (ran.codes, ran.status) == (["wrong_page"], 1)
    assert ran.json["diagnostics"][0]["message"].endswith(words)


def test_an_older_contract(built, site):
    path = site / "refusal/stale.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"status": 409}))
    assert check(built).json["diagnostics"][0]["message"].endswith("has the status 409, and the catalog has 412")


def test_type_uris_with_a_wrong_prefix_are_reported(built, site):
    site.rename(site.with_name("moved"))
    found = check(built, built[2].replace("docs", "moved")).json["diagnostics"]
    assert [item["message"] for item in found] == [
        f"{built[2]}problems/quota answered 404",
        f"{built[2]}refusal/stale answered 404",
    ]


def test_type_uris_on_another_host_are_not_fetched(built, site):
    elsewhere = f"http://127.0.0.1:{free_port()}/docs/"
    for path in (site / "catalog.json", *site.glob("refusal/[so]*.json")):
        path.write_text(path.read_text().replace(built[2], elsewhere))
    ran = check(built)
    assert (ran.codes, ran.status) == (["types_elsewhere"], 0)


def test_a_site_built_with_another_root(built, site):
    assert check(built, env={"SITE_URL": "https://example.org/"}).codes == ["types_elsewhere"]


@pytest.mark.parametrize("default", ["http://localhost:8000/", "https://127.0.0.1/", "http://0.0.0.0:8000/"])
def test_a_local_base_url_is_taken_for_a_default_and_not_reported(built, site, default):
    assert check(built, env={"SITE_URL": default}).codes == []


def test_no_site_is_one_error_that_shows_no_password(built, site):
    for url in (built[2] + "nothing/", f"http://127.0.0.1:{free_port()}/", "http://"):
        ran = check(built, url.replace("//", "//me:hunter2@"))
        assert (ran.codes, ran.status) == (["site_unreachable"], 1)
        assert "hunter2" not in ran.out
    assert check(built, "docs/").status == 2


def test_an_excluded_entry_is_not_demanded(built, site, tmp_path):
    project = shutil.copytree(built[0], tmp_path / "project")
    write(project, {"catalog/refusals/internal.yml": f"title: Internal\n{OTHER_KEYS}"})
    assert refusals("check", "--site", built[2], cwd=project).status == 1
    write(project, {"mkdocs.yml": "plugins: [refusals]\nexclude_docs: refusal/internal.md"})
    assert refusals("check", "--site", built[2], cwd=project).status == 0


def check_behind_a_rate_limit(built, limited, retry_after, times):
    """Check the site on a host that answers 429, so many times, to the paths that start with `limited`."""
    answers = iter(range(times))

    class Busy(QuietFileHandler):
        def do_GET(self):
            if not self.path.startswith(limited) or next(answers, None) is None:
                return super().do_GET()
            self.send_response(429)
            self.send_header("Retry-After", retry_after)
            return self.end_headers()

    with http_server(Busy, directory=built[1]) as origin:
        ran = check(built, f"{origin}/docs/")
    return [item for item in ran.json["diagnostics"] if item["severity"] == "error"]


@pytest.mark.parametrize("retry_after", ["1", "soon"])
def test_a_short_rate_limit_is_waited_for(built, site, retry_after):
    assert check_behind_a_rate_limit(built, "/docs/refusal/", retry_after, times=3) == []


@pytest.mark.parametrize(
    ("limited", "retry_after"), [("/docs/refusal/", "3600"), ("/docs/", "Fri, 31 Dec 2100 23:59:59 GMT")]
)
def test_a_long_rate_limit_is_one_error_that_blames_no_entry(built, site, limited, retry_after):
    [error] = check_behind_a_rate_limit(built, limited, retry_after, times=1000)
    assert "limits the rate" in error["message"]
    assert (error["file"], error["fix"]) == (None, "check again later. The site itself may be right.")
