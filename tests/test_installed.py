"""The package as a user gets it: built, installed in a new environment, and run outside the checkout."""

import json
import shutil
import sys

import pytest

from kit import CASES, ROOT, need, run, write
from manual.pages import blocks, save

pytestmark = pytest.mark.slow


def succeed(*argv, **options):
    ran = run(*argv, **options)
    assert ran.status == 0, ran.out + ran.err
    return ran


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with only what a build reads."""
    need("git")
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / "plugin", folder / "plugin")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.invalid commit -qm all"):
        succeed("git", *command.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def scripts(tmp_path_factory, source):
    """The programs of a plain install from the wheel, with no extra."""
    folder = tmp_path_factory.mktemp("installed")
    succeed(sys.executable, "-m", "build", "--wheel", "--outdir", folder, source)
    succeed(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    install(folder / "venv/bin", *folder.glob("*.whl"))
    return folder / "venv/bin"


def install(scripts, *arguments):
    succeed(sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--no-compile", "-q", *arguments)


def build_a_strangers_site(scripts, folder):
    write(
        folder, {"mkdocs.yml": "site_name: git\ntheme: material\nplugins: [search, refusals]", "docs/index.md": "# git"}
    )
    shutil.copytree(CASES / "git", folder / "catalog", ignore=shutil.ignore_patterns("bad_*"))
    succeed(scripts / "mkdocs", "build", "--strict", cwd=folder)
    (example,) = json.loads((folder / "site/refusal/no_branch.json").read_text())["examples"]
    assert example["verification"]["outcome"] == "passed"
    assert "fatal: invalid reference: feat" in (folder / "site/refusal/no_branch.md").read_text()


def test_the_wheel_builds_a_site_and_a_false_example_stops_it(scripts, tmp_path):
    build_a_strangers_site(scripts, tmp_path)
    shutil.copy(CASES / "git/refusals/bad_wording.yml", tmp_path / "catalog/refusals")
    ran = run(scripts / "mkdocs", "build", cwd=tmp_path)
    assert (ran.status, "error[wrong_words]" in ran.err, "Traceback" in ran.err) == (1, True, False)


def test_the_wheel_holds_our_own_catalog(scripts, tmp_path):
    assert "unknown_key" in succeed(scripts / "refusals", "explain", "unknown_key", cwd=tmp_path).out


def test_the_manuals_executor_works_as_a_package_of_its_own(scripts, tmp_path):
    for _, title, text in blocks("site_src/manual/custom-executors.md"):
        if title:
            folder = tmp_path / ("user" if title.startswith("catalog/") else "package")
            save(folder, title, text.replace("uses: refusals_sqlite:Sqlite", "uses: sqlite"))
    assert "unknown_executor" in run(scripts / "refusals", "verify", cwd=tmp_path / "user").out
    install(scripts, tmp_path / "package")
    assert succeed(scripts / "refusals", "verify", cwd=tmp_path / "user").out.startswith("1 passed")


def test_a_git_url_builds_a_site(scripts, source, tmp_path):
    install(scripts, "--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
    build_a_strangers_site(scripts, tmp_path)
