"""`refusals.load`: the public names, what it imports, its errors, and package data."""

import json
import re
import shutil
import sys
import zipfile

import pytest

import refusals
from kit import ROOT, run, write

BROKEN = {
    "catalog.yml": "title: Acme\n",
    "refusals/a.yml": "title: A\nskip: No server.\nmesage: x\n",
    "refusals/b.yml": "title: B\nskip: No server.\nsee: topic.none\n",
}


def test_the_public_names_are_those_in_the_manual():
    manual = (ROOT / "site_src/manual/runtime.md").read_text()
    assert refusals.__all__ == sorted(re.findall(r"^\| `refusals\.(\w+)", manual, re.MULTILINE))
    assert all(callable(getattr(refusals, name)) and name in dir(refusals) for name in refusals.__all__)
    assert not hasattr(refusals, "lode")


def test_the_public_members_are_those_in_the_manual(acme):
    manual = (ROOT / "site_src/manual/runtime.md").read_text()
    for thing in (acme, acme.refuse("gone")):
        public = {name for name in dir(thing) if not name.startswith("_")} - set(dir(Exception))
        assert public == set(re.findall(rf"(?:^\||`,) `{type(thing).__name__}\.(\w+)", manual, re.MULTILINE))


def test_a_tool_imports_nothing_heavy():
    program = """
import json, sys, refusals
bare = list(sys.modules)
catalog = refusals.load("catalog")
catalog.refuse("last_tab", tab="a", workbook="b").text()
catalog.guide("last_tab"), catalog.guide(ask="tab")
print(json.dumps([bare, list(sys.modules)]))
"""
    bare, used = run(sys.executable, "-c", program, cwd=ROOT).json
    heavy = {"mkdocs", "material", "mcp", "httpx", "httpx2", "click", "rich", "starlette", "pydantic"}
    assert not heavy & {name.partition(".")[0] for name in used}
    assert not {"http.client", "urllib.request"} & set(used)
    assert not {"yaml", "msgspec"} & set(bare)


def test_an_invalid_catalog_lists_every_finding(tmp_path):
    with pytest.raises(refusals.CatalogError) as caught:
        refusals.load(write(tmp_path, BROKEN))
    assert re.findall(r"error\[(\w+)\]", str(caught.value)) == ["unknown_key", "dangling_link"]
    assert "refusals/a.yml:3:1" in str(caught.value)


def test_a_missing_catalog_says_where_it_looked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(refusals.CatalogError, match=re.escape(f"no catalog.yml in {tmp_path / 'catalog'}")):
        refusals.load()


def test_a_warning_and_an_unset_secret_do_not_stop_a_tool(make_catalog):
    folder = make_catalog(
        {
            "catalog.yml": "executors: {api: {uses: http, url: '${env.NO_SUCH_URL}'}}",
            "refusals/no.yml": "{title: No, message: No., before: {request: GET /a}, after: {request: GET /b}}",
            "refusals/notes.txt": "stray",
        }
    )
    assert refusals.load(str(folder)).refuse("no").problem() == {"title": "No", "detail": "No.", "code": "no"}


@pytest.mark.parametrize("zipped", [False, True])
def test_package_data_with_its_recordings(tmp_path, zipped):
    shutil.copytree(ROOT / "catalog", write(tmp_path / "lib", {"acme/__init__.py": ""}) / "acme/catalog")
    path = shutil.make_archive(tmp_path / "acme", "zip", tmp_path / "lib") if zipped else tmp_path / "lib"
    program = """
import importlib.resources, json, refusals
catalog = refusals.load(importlib.resources.files("acme") / "catalog")
print(json.dumps(catalog.guide("vendor_unknown")))
"""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    ran = run(sys.executable, "-c", program, cwd=scratch, env={"PYTHONPATH": str(path), "TMPDIR": str(scratch)})
    assert "No vendor has the id 2041." in json.loads(ran.out)
    assert not list(scratch.iterdir())


def test_errors_in_a_zip_name_the_zip(tmp_path):
    archive = shutil.make_archive(tmp_path / "acme", "zip", write(tmp_path / "lib/catalog", BROKEN).parent)
    with pytest.raises(refusals.CatalogError, match=r"acme\.zip/catalog/refusals/a\.yml:3"):
        refusals.load(zipfile.Path(archive, "catalog/"))
    with pytest.raises(refusals.CatalogError, match=r"no catalog\.yml in .*acme\.zip/other"):
        refusals.load(zipfile.Path(archive, "other/"))
