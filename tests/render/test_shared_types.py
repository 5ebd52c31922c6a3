"""Type URIs that differ only in their fragment, and entries with no type URI, from the catalog to a reader."""

import json

import pytest
from playwright.sync_api import expect

import refusals as library
from kit import CLI_CATALOG, refusals

pytestmark = pytest.mark.slow

# Each entry's name, and its type under base_url.
TYPES = {
    "a": "problems#a",
    "b": "problems#gr%C3%B6%C3%9Fe",
    "plain": "problems",
    "c": "errors.html#c",
    "d": "errors.html#d",
    "alone": "alone#only",
}


def entry(name, type):
    return f"title: Entry <{name}>\ntype: {type}\nskip: No tool yet.\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory, build, host):
    project = tmp_path_factory.mktemp("shared_types")
    url = host(project / "site")
    files = {f"catalog/refusals/{name}.yml": entry(name, url + path) for name, path in TYPES.items()}
    files["catalog/refusals/untyped.yml"] = entry("untyped", "null")
    files["catalog/refusals/stale.yml"] = "title: Stale\nskip: No tool yet."
    files["catalog/catalog.yml"] = f"base_url: {url}"
    built = build(project, files, site_url=url, plugins=[{"refusals": {"verify": False}}])
    assert not built.failed, built.log
    built.url = url
    return built


def site_errors(site):
    ran = refusals("check", "--site", site.url, "--format", "json", cwd=site.folder.parent)
    return [found["message"] for found in ran.json["diagnostics"] if found["severity"] == "error"]


def test_each_uri_leads_to_its_entry_in_a_browser(site, visit):
    for name in ("a", "b", "plain", "d"):
        expect(visit(site.url + TYPES[name])).to_have_url(f"{site.url}refusal/{name}/")
    page = visit(site.url + TYPES["b"], java_script_enabled=False)
    page.locator(":target a").click()
    expect(page.locator("h1")).to_have_text("Entry <b>")


def test_a_fragment_that_is_alone_has_a_copy_of_the_page(site):
    assert {"alone/index.html", "alone/index.md", "alone.md", "alone.txt", "alone.json"} <= site.files()
    assert site.page("alone").h1.text == "Entry <alone>"
    assert site.broken_links() == []


@pytest.mark.parametrize("deployed", [False, True])
def test_the_guide_finds_each_uri(site, deployed):
    def found(path):
        source = ("--from", site.url) if deployed else ()
        text = refusals("guide", *source, site.url + path, cwd=site.folder.parent).out
        return [name for name in TYPES if f"- Id: `refusal.{name}`" in text]

    assert [found(path) for path in TYPES.values()] == [[name] for name in TYPES]
    assert (found("problems/#a"), found("problems/#größe"), found("alone.md")) == (["a"], ["b"], ["alone"])
    assert (found("errors.html"), found("errors.html#other"), found("alone#other")) == (["c", "d"], [], [])


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("problems/index.html", 'id="a"', 'id="z"', "problems#a is not the list of types of refusal.a"),
        ("errors.html", '"refusal.c"', '"refusal.d"', "errors.html#c is refusal.d, not refusal.c"),
        ("problems.txt", "`refusal.a`", "", "problems.txt#a is not the list of types in text of refusal.a"),
        ("refusal/untyped.json", '"type": null', '"type": "urn:old"', "has the type urn:old, and the catalog has null"),
    ],
)
def test_check_site_finds_a_wrong_file(site, path, old, new, message):
    assert site_errors(site) == []
    text = site.text(path)
    (site.folder / path).write_text(text.replace(old, new), encoding="utf-8")
    errors = site_errors(site)
    (site.folder / path).write_text(text, encoding="utf-8")
    assert len(errors) == 1
    assert errors[0].endswith(message)


def test_a_null_type_is_neither_published_nor_sent(site):
    assert json.loads(site.text("refusal/untyped.json"))["type"] is None
    catalog = library.load(site.folder.parent / "catalog")
    assert "type" not in catalog.refuse("untyped").problem()
    assert catalog.refuse("a").problem()["type"] == site.url + TYPES["a"]


@pytest.mark.parametrize("paths", [("p#a", "p#a"), ("p#a", "p/#%61"), ("p?a", "p?b"), ("p#a", "P#b")])
def test_types_that_no_page_can_tell_apart_collide(make_catalog, paths):
    files = {f"refusals/e{n}.yml": entry(n, f"https://x.example/{path}") for n, path in enumerate(paths)}
    folder = make_catalog(files | {"catalog.yml": CLI_CATALOG + "base_url: https://x.example/"})
    assert refusals("check", "--catalog", folder, "--format", "json").codes == ["name_collision"]
