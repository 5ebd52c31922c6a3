"""Runs the workflows' own commands. What only GitHub can run, the `uses` steps, is read and linted."""

import functools
import json
import os
import re
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from kit import CLI_CATALOG, ROOT, need, refusals, run, write

pytestmark = pytest.mark.slow

TEMPLATES = ROOT / "plugin/refusals/authoring/init/workflows"
OURS = ROOT / ".github/workflows"
REVIEW, PAGES = (yaml.safe_load((TEMPLATES / f"refusals-{name}.yml").read_text()) for name in ("review", "pages"))
ENTRY = """
title: No such revision
contains: unknown revision
why: The branch is not in this clone.
fix: Name one that is.
landed: nothing
setup: git init -q
before: git rev-parse feat
after: git rev-parse --git-dir
"""
PROJECT = {
    "mkdocs.yml": "site_name: Acme\nsite_dir: public\n"
    "site_url: !ENV [SITE_URL, 'http://127.0.0.1:8000/']\nplugins: [refusals]",
    "docs/index.md": "# Acme",
    "catalog/catalog.yml": "base_url: ${env.SITE_URL:-http://127.0.0.1:8000/}\n"
    "executors: {git: {uses: cli, refuses_with: 128}}",
    "catalog/refusals/no_revision.yml": ENTRY,
}
CONDITION = re.compile(r"\$\{\{ !cancelled\(\) && steps\.(?P<id>\w+)\.outcome (?P<sign>[=!])= '(?P<outcome>\w+)' }}")


def is_due(step, outcomes):
    """Tells whether GitHub would run a step, after the earlier steps had these outcomes."""
    if "if" not in step:
        return "failure" not in outcomes.values()
    condition = CONDITION.fullmatch(step["if"])
    is_equal = outcomes[condition["id"]] == condition["outcome"]
    return is_equal == (condition["sign"] == "=")


def run_job(job, folder, env, values=None):
    """Returns each step's outcome and output, by name. Install is taken as done, and a `uses` step as successful."""
    outcomes = {}
    ran = {}
    for step in job["steps"]:
        due = is_due(step, outcomes)
        outcome = "success" if due else "skipped"
        if due and "run" in step and step["name"] != "Install":
            own = {
                name: re.sub(r"\$\{\{ (.*?) }}", lambda found: values[found[1]], text)
                for name, text in step.get("env", {}).items()
            }
            done = run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], cwd=folder, env=own | env)
            ran[step["name"]] = done
            outcome = "failure" if done.status else "success"
        outcomes[step.get("id", step.get("name"))] = outcome
    return outcomes, ran


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def served(handler):
    with Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_actionlint():
    ran = run(need("actionlint"), *TEMPLATES.glob("*.yml"), *OURS.glob("*.yml"), cwd=ROOT)
    assert ran.status == 0, ran.out + ran.err


@pytest.mark.parametrize("name", ["refusals-review.yml", "refusals-pages.yml"])
def test_our_workflows_are_the_templates_with_our_install_and_build(name):
    install = 'make .venv/.has-mcp && echo "$PWD/.venv/bin" >> "$GITHUB_PATH"'
    template = (TEMPLATES / name).read_text()
    expected = template.replace("pip install -r requirements.txt", install)
    expected = expected.replace("mkdocs build --site-dir site", "make site")
    assert (OURS / name).read_text() == expected
    assert run(need("make"), "--dry-run", ".venv/.has-mcp", "site", cwd=ROOT).status == 0


@pytest.mark.parametrize("path", sorted(OURS.glob("*.yml")), ids=lambda path: path.name)
def test_no_job_that_runs_the_projects_code_can_write(path):
    text = path.read_text()
    workflow = yaml.safe_load(text)
    assert not re.search(r"pull_request_target|workflow_run|secrets\.", text)
    for job in workflow["jobs"].values():
        checkouts = [step for step in job["steps"] if step.get("uses", "").startswith("actions/checkout")]
        assert not (checkouts and "write" in job.get("permissions", workflow["permissions"]).values())
        assert all(step["with"]["persist-credentials"] is False for step in checkouts)
        # An expression in a script would let a branch's name become code.
        assert not any("${{" in step.get("run", "") for step in job["steps"])


def pull_request(repo, tmp_path, changes, *, in_queue=False):
    """Runs the review job on a merge commit, which is what actions/checkout gives it."""
    repo.git("branch", "-m", "live")
    repo.commit(PROJECT)
    repo.git("switch", "-qc", "work")
    repo.commit(changes)
    repo.git("switch", "-q", "live")
    repo.commit({"catalog/topics/later.yml": "title: Added to the base since"})
    folder = tmp_path / "checkout"
    repo.git("clone", "-q", ".", folder)
    repo.git("-C", folder, "switch", "-q", "--detach")
    repo.git("-C", folder, "branch", "-qD", "live")
    repo.git("-C", folder, "merge", "-q", "--no-edit", "origin/work")
    summary = tmp_path / "summary.md"
    env = {
        "GITHUB_BASE_REF": "" if in_queue else "live",
        "GITHUB_WORKSPACE": folder,
        "GITHUB_STEP_SUMMARY": summary,
        "RUNNER_TEMP": tmp_path,
    }
    base_sha = run("git", "rev-parse", "origin/live", cwd=folder).out.strip()
    values = {"github.event.merge_group.base_sha": base_sha if in_queue else ""}
    outcomes, ran = run_job(REVIEW["jobs"]["review"], folder, {name: str(value) for name, value in env.items()}, values)
    assert summary.read_text() == (tmp_path / "diff.md").read_text()
    return outcomes, ran, summary.read_text()


def test_a_rewording_passes_with_a_summary_and_a_preview(repo, tmp_path):
    changes = {"catalog/refusals/no_revision.yml": ENTRY.replace("clone", "repository")}
    outcomes, ran, summary = pull_request(repo, tmp_path, changes)
    assert set(outcomes.values()) == {"success"}, ran
    assert "<del>clone</del> <ins><b>repository</b></ins>" in summary
    assert "later" not in summary
    assert ran["Coverage"].out.startswith("::notice::")
    assert "[-clone-]{+repository+}" in (tmp_path / "diff.txt").read_text()
    assert "this repository" in (tmp_path / "checkout/site/refusal/no_revision.md").read_text()


def test_one_run_in_a_merge_queue_reports_a_breaking_change_a_new_error_a_false_example_and_lint(repo, tmp_path):
    entry = ENTRY.replace("why:", "code: other\nx-why:").replace("unknown revision", "never said")
    changes = {
        "catalog/refusals/no_revision.yml": entry,
        "catalog/catalog.yml": PROJECT["catalog/catalog.yml"] + "\ncoverage: {paths: ../app.py, regex: 'fail.(\\w+)'}",
        "app.py": "fail(other)\nfail(too_large)",
    }
    outcomes, ran, summary = pull_request(repo, tmp_path, changes, in_queue=True)
    assert "merge_group" in REVIEW[True]
    assert outcomes["coverage"] == "failure"
    assert ran["Coverage"].out.startswith("::error file=app.py,line=2,col=6,title=undocumented_code::")
    assert [outcomes[id] for id in ("diff", "report", "verify", "build")] == [
        "failure",
        "success",
        "failure",
        "skipped",
    ]
    file = "file=catalog/refusals/no_revision.yml"
    assert ran["Check"].out.startswith(f"::warning {file},line=1,col=1,title=no_why::")
    assert ran["Diff"].out.startswith(f"::error {file},line=3,col=1,title=breaking_change::")
    assert ran["Verify"].out.startswith(f"::error {file},line=2,col=11,title=wrong_words::")
    assert "### Breaking changes" in summary


def test_one_comment_is_kept_up_to_date(make_catalog, tmp_path):
    need("gh")
    mark = "<!-- refusals diff -->"
    comments = [
        {"id": 1, "user": {"login": "someone"}, "body": f"{mark} quoted"},
        {"id": 2, "user": {"login": "github-actions[bot]"}, "body": "Another workflow's comment"},
    ]
    others = [dict(comment) for comment in comments]

    class Api(BaseHTTPRequestHandler):
        """The three routes of GitHub's API that the step uses, with two comments a page."""

        def answer(self, value, link=None):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            if link:
                self.send_header("Link", f'<{link}>; rel="next"')
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        def sent(self):
            return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

        def do_GET(self):
            first = "next=1" not in self.path
            more = first and len(comments) > 2 and f"{url}/repos/acme/api/issues/7/comments?next=1"
            self.answer(comments[:2] if first else comments[2:], more)

        def do_POST(self):
            assert self.path == "/repos/acme/api/issues/7/comments"
            comments.append({"id": len(comments) + 1, "user": {"login": "github-actions[bot]"}} | self.sent())
            self.answer(comments[-1])

        def do_PATCH(self):
            comment = comments[int(self.path.removeprefix("/repos/acme/api/issues/comments/")) - 1]
            comment.update(self.sent())
            self.answer(comment)

        def log_message(self, *_):
            pass

    write(tmp_path / "base", {"catalog.yml": CLI_CATALOG, "topics/a.yml": "title: Same"})
    with served(Api) as url:
        env = {"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "acme/api", "GH_CONFIG_DIR": str(tmp_path / "gh")}
        # Whatever else gh might send, such as a look for updates, goes to our server and no further.
        env |= {"GH_NO_UPDATE_NOTIFIER": "1", "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
        for title, count in (("Same", 0), ('$(new) "title"', 1), ("Newer", 1), ("Same", 1)):
            make_catalog({"topics/a.yml": f"title: {title}"})
            report = refusals("diff", "base", "--format", "markdown", cwd=tmp_path).out
            write(tmp_path, {"diff.md": report.encode()})
            values = {"github.token": "none", "github.event.pull_request.number": "7"}
            outcomes, ran = run_job(REVIEW["jobs"]["comment"], tmp_path, env, values)
            assert "failure" not in outcomes.values(), ran
            assert comments[:2] == others
            assert [comment["body"] for comment in comments[2:]] == [f"{mark}\n\n{report}"] * count


def test_the_pages_workflow_waits_for_a_site_that_lags(repo):
    write(repo.folder, PROJECT)
    lag = [True]

    class Pages(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return os.devnull + "/none" if lag and lag.pop() else super().translate_path(path.removeprefix("/api"))

        def log_message(self, *_):
            pass

    with served(functools.partial(Pages, directory=repo.folder / "site")) as host:
        values = {"steps.pages.outputs.base_url": f"{host}/api", "needs.build.outputs.url": f"{host}/api/"}
        outcomes, ran = run_job(PAGES["jobs"]["build"], repo.folder, {}, values)
        assert "failure" not in outcomes.values(), ran
        published = json.loads((repo.folder / "site/catalog.json").read_text())
        assert published["refusals"][0]["type"] == f"{host}/api/refusal/no_revision"

        def check(pauses):
            return run_job(PAGES["jobs"]["check"], repo.folder, {"PAUSES": pauses}, values)[1][
                "Check the deployed site"
            ]

        done = check("0")
        assert (done.status, done.out, lag) == (0, "Checked 1 entry and 6 addresses.\n", [])
        (repo.folder / "site/refusal/no_revision.md").unlink()
        done = check("")
        assert done.status == 1
        assert "title=site_unreachable" in done.out


def build_for_pages(folder, address):
    """Runs `init`, and then the build job of the Pages workflow that it wrote. Returns the workflow."""
    assert refusals("init", folder).status == 0
    workflow = yaml.safe_load((folder / ".github/workflows/refusals-pages.yml").read_text())
    outcomes, ran = run_job(workflow["jobs"]["build"], folder, {}, {"steps.pages.outputs.base_url": address})
    assert "failure" not in outcomes.values(), ran
    return workflow


@pytest.mark.parametrize(
    "files",
    [
        {"mkdocs.yml": "site_name: Acme\nsite_url: https://docs.example.org"},
        {"properdocs.yml": "site_name: Acme\nsite_url: !ENV [SITE_URL, 'https://docs.example.org/']\ntheme: material"},
        {"catalog/catalog.yml": "base_url: '${env.SITE_URL:-https://docs.example.org/}' # Ours."},
    ],
    ids=["site_url", "properdocs", "a default in base_url"],
)
def test_a_fork_keeps_a_permanent_base_url(tmp_path, files):
    build_for_pages(write(tmp_path, files | {"docs/index.md": "# Acme"}), "https://fork.example.net/renamed")
    assert json.loads((tmp_path / "site/catalog.json").read_text())["base_url"] == "https://docs.example.org/"
    assert ("\nproperdocs\n" in (tmp_path / "requirements.txt").read_text()) == ("properdocs.yml" in files)


def test_the_site_is_checked_under_the_plugins_prefix(tmp_path, host):
    files = {"mkdocs.yml": "site_name: Acme\nplugins: [refusals: {catalog: api, prefix: docs}]", "docs/index.md": "# A"}
    url = host(tmp_path / "site")
    workflow = build_for_pages(write(tmp_path, files), url.rstrip("/"))
    assert json.loads((tmp_path / "site/docs/catalog.json").read_text())["base_url"] == f"{url}docs/"
    outcomes, ran = run_job(workflow["jobs"]["check"], tmp_path, {"PAUSES": ""}, {"needs.build.outputs.url": url})
    assert "failure" not in outcomes.values(), ran
    assert refusals("check", "--strict", "--site", f"{url}docs/", cwd=tmp_path, env={"SITE_URL": url}).status == 0


def test_type_uris_work_beside_the_versions_that_mike_publishes(repo, tmp_path, host):
    folder = tmp_path / "checkout"
    url = host(folder / "site")
    repo.commit(PROJECT | {"mkdocs.yml": PROJECT["mkdocs.yml"] + "\ntheme: material"})
    identity = {
        f"GIT_{who}_{what}": "a@example.invalid" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    deployed = run(need("mike"), "deploy", "1.2", "latest", cwd=repo.folder, env=identity | {"SITE_URL": url})
    assert f"Type URIs lead to {url}," in deployed.out + deployed.err
    assert run("mike", "set-default", "latest", cwd=repo.folder, env=identity).status == 0
    repo.git("clone", "-q", ".", folder)
    outcomes, ran = run_job(PAGES["jobs"]["build"], folder, {}, {"steps.pages.outputs.base_url": url.rstrip("/")})
    assert "failure" not in outcomes.values(), ran
    assert "url=latest/" in (folder / "site/index.html").read_text()
    assert json.loads((folder / "site/versions.json").read_text())[0]["version"] == "1.2"
    assert json.loads((folder / "site/1.2/refusal/no_revision.json").read_text())["type"] == f"{url}refusal/no_revision"

    def check(path):
        return refusals("check", "--strict", "--site", url + path, "--format", "json", cwd=folder).codes

    assert check("") == check("1.2/") == check("latest/") == []
    # This leaves what mike publishes by itself.
    shutil.rmtree(folder / "site/refusal")
    assert check("latest/") == ["site_unreachable"]


@pytest.mark.parametrize("public", ["true", "false"])
def test_a_private_site_is_not_checked(tmp_path, host, public):
    need("gh")
    url = host(write(tmp_path / "api", {"repos/acme/api/pages": f'{{"public": {public}}}'})).rstrip("/")
    output = tmp_path / "output"
    env = {"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "acme/api", "GITHUB_OUTPUT": str(output)}
    env |= {
        "GH_CONFIG_DIR": str(tmp_path / "gh"),
        "GH_NO_UPDATE_NOTIFIER": "1",
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
    }
    outcomes, ran = run_job(PAGES["jobs"]["deploy"], tmp_path, env, {"github.token": "none"})
    assert "failure" not in outcomes.values(), ran
    assert output.read_text() == f"public={public}\n"
    assert PAGES["jobs"]["check"]["if"] == "needs.deploy.outputs.public != 'false'"
