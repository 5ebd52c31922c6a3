"""`refusals diff` with a folder as the base. Most tests are tables of old, new and expected."""

import html
import re
from html.parser import HTMLParser

import pytest
import yaml
from markdown_it import MarkdownIt

from kit import CLI_CATALOG, refusals, write

SETTINGS = CLI_CATALOG + "base_url: https://example.org/docs/\n"
FROM_ENV = CLI_CATALOG + "base_url: ${env.SITE_URL:-http://127.0.0.1:8000/}\n"
EXAMPLE = {"title": "Switch", "before": "git switch feat", "after": "git switch -c feat"}
OTHER = {"title": "Check out", "before": "git checkout feat", "after": "git checkout -b feat"}
STALE = {
    "title": "Someone edited it first",
    "status": 412,
    "message": "Document {id} is now at {current}.",
    "why": "Your copy is older than the stored one.",
    "fix": "Read it again.",
    "landed": "nothing",
    "fields": {"current": "The ETag now.", "editor": "Who changed it."},
    "aliases": ["outdated"],
    "tags": ["a", "b"],
    "examples": [EXAMPLE, OTHER],
}
TOPIC = "---\ntitle: Editing\n---\nRead first.\n\n## Guards\n\nKeep them.\n"


def entry(**changes):
    return yaml.safe_dump({key: value for key, value in (STALE | changes).items() if value is not None})


def stale(**changes):
    return {"refusals/stale.yml": entry(**changes)}


def renamed(**changes):
    return {"refusals/stale.yml": None, "refusals/conflict.yml": entry(**changes)}


BASE = {"catalog.yml": SETTINGS, "topics/editing.md": TOPIC, **stale()}


@pytest.fixture
def diff(tmp_path):
    """Compares BASE, with the changes `old`, to BASE with the changes `new`. None removes a file."""
    runs = iter(range(100))

    def compare(new, old=None, format="json", *arguments, env=None):
        folder = tmp_path / str(next(runs))
        for name, changes in (("base", old or {}), ("catalog", new)):
            write(folder / name, {path: text for path, text in (BASE | changes).items() if text is not None})
        return refusals("diff", "base", "--format", format, *arguments, cwd=folder, env=env)

    return compare


def summary(ran):
    return [f"{change['kind']} {change['key'] or change['what']}" for change in ran.json["changes"]]


def breaking(ran):
    keys = [change["key"] for change in ran.json["changes"] if change["kind"] == "breaking"]
    assert (ran.status, ran.codes) == (int(bool(keys)), ["breaking_change"] * len(keys))
    return keys


REFORMATTED = """
    ---
    # A comment.
    tags: [b, a]
    title: "Someone edited it first"
    code: stale
    type: https://example.org/docs/refusal/stale
    kind: slip
    channel: tool
    status: 412
    message: >
      Document {id} is
      now at {current}.
    why: |
      Your copy is older
      than the stored one.
    fix: [Read it again.]
    landed: Nothing.
    fields: {editor: Who changed it., current: The ETag now.}
    aliases: outdated
    x-owner: docs
    examples:
      - {title: Check out, before: {run: [git, checkout, feat]}, after: ["git  checkout -b 'feat'"]}
      - {title: Switch, executor: local, before: {run: git switch feat}, after: git switch -c feat}
    ---
"""


@pytest.mark.parametrize(
    "new",
    [
        {},
        {"refusals/stale.yml": None, "refusals/documents/stale.md": REFORMATTED},
        {"refusals/stale.yml": entry().replace("\n", "\r\n").encode("utf-16")},
        {"topics/editing.md": TOPIC.replace("Keep them", "Keep\nthem").replace("## Guards", "\n## Guards {#guards}")},
        {"catalog.yml": "base_url: 'https://example.org/docs'\nexecutors:\n  local:\n    uses: cli\n    timeout: 30"},
    ],
)
def test_layout_is_no_change(diff, new):
    ran = diff(new)
    assert (summary(ran), ran.status) == ([], 0)


@pytest.mark.parametrize(
    ("new", "keys"),
    [
        ({"refusals/stale.yml": None}, ["refusal.stale"]),
        ({"topics/editing.md": None}, ["topic.editing"]),
        (stale(aliases=None), ["refusal.outdated"]),
        (stale(aliases=None) | {"refusals/outdated.yml": entry(aliases=None)}, ["refusal.outdated"]),
        (stale(aliases=None) | {"refusals/other.yml": entry()}, ["refusal.outdated"]),
        ({"topics/editing.md": TOPIC.replace("Guards", "Checks")}, ["topic.editing#guards"]),
        (stale(fields={"current": "The ETag now."}), ["refusal.stale/fields/editor"]),
        (stale(code="conflict"), ["refusal.stale/code"]),
        ({"refusals/stale.yml": entry() + "code: null"}, ["refusal.stale/code"]),
        (stale(type="urn:acme:stale"), ["refusal.stale/type"]),
        (stale(channel="protocol"), ["refusal.stale/channel"]),
        (stale(status=409), ["refusal.stale/status"]),
        (stale(status=None), ["refusal.stale/status"]),
        (stale(examples=[OTHER | {"skip": "Flaky."}, EXAMPLE]), ["refusal.stale/skip"]),
        (stale(examples=[EXAMPLE, {"before": "a", "after": "b", "skip": "Flaky."}]), ["refusal.stale/skip"]),
        (stale(skip="Flaky."), ["refusal.stale/skip"]),
        (stale(skip="Flaky.", examples=None), ["refusal.stale/skip"]),
        (stale(examples=[OTHER | {"skip": "Flaky."}]), ["refusal.stale/skip"] * 2),
        (stale(retired={"since": "2"}, code="other"), ["refusal.stale/code"]),
        (renamed(), ["refusal.stale"]),
        (renamed(aliases=["stale", "outdated"]), ["refusal.stale/code", "refusal.stale/type"]),
        ({"catalog.yml": SETTINGS.replace("docs", "errors")}, ["base_url"]),
        ({"catalog.yml": CLI_CATALOG}, ["base_url"]),
    ],
)
def test_a_breaking_change_fails_until_it_is_accepted(diff, new, keys):
    assert breaking(diff(new)) == keys
    accepting = new.get("catalog.yml", SETTINGS) + yaml.safe_dump({"accept_breaking": dict.fromkeys(keys, "Unused.")})
    ran = diff(new | {"catalog.yml": accepting}, None, "json", "--strict")
    assert breaking(ran) == []
    assert [change["reason"] for change in ran.json["changes"] if change["kind"] == "accepted"] == ["Unused."] * len(
        keys
    )


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (stale(message="Document {id} has moved on."), ["reworded message"]),
        (stale(message="Document {id} is now  at {current}."), ["reworded message"]),
        (stale(does_not_mean="It is gone.", why=None), ["reworded does not mean", "reworded why"]),
        (stale(fields=STALE["fields"] | {"when": "The time."}), ["reworded field"]),
        ({"topics/editing.md": TOPIC.replace("Guards", "Checks {#guards}")}, ["reworded section"]),
        (stale(retired={}), ["retired retired"]),
        (stale(retired={"since": "2"}, examples=None, fields=None), ["reworded field"] * 2 + ["retired retired"]),
        (stale(kind="finding", retry="never"), ["other kind", "other retry"]),
        (stale(examples=[EXAMPLE]), ["other example removed"]),
        (stale(examples=[EXAMPLE, OTHER, {"before": "a", "after": "b", "skip": "Slow."}]), ["added example"]),
        (stale(examples=[EXAMPLE | {"after": "git switch -C feat"}, OTHER]), ["other example's after"]),
        ({"topics/new.yml": "title: New\nsummary: All new."}, ["added title", "added summary"]),
        ({"catalog.yml": SETTINGS.replace("cli", "cli, guards: [force]")}, ["other executor's keys changed"]),
    ],
)
def test_other_changes_are_shown_and_pass(diff, new, expected):
    ran = diff(new)
    assert (summary(ran), ran.status) == (expected, 0)


SKIPPED = EXAMPLE | {"title": "On Windows", "skip": "Flaky."}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (stale(examples=[EXAMPLE, SKIPPED]), stale(examples=[SKIPPED, EXAMPLE])),
        (stale(examples=[SKIPPED]), stale(examples=[EXAMPLE | {"title": "On Windows"}], skip="Flaky.")),
        (
            stale(body="!!! note\n\n    One  two\n    `three` four"),
            stale(body="!!! note\n\n    One\n    two `three`\n    four"),
        ),
        (stale(body="|a|\n|-|\n\n*One* and __two__"), stale(body="|a|\n| ----- |\n\n_One_ and **two**")),
    ],
)
def test_the_same_examples_and_markdown_in_another_form(diff, old, new):
    assert summary(diff(new, old)) == summary(diff(old, new)) == []


def test_a_removed_field_does_not_hide_a_change_to_the_key_of_the_same_name(diff):
    ran = diff(stale(fields=None, retry="never"), stale(fields={"retry": "When to call again."}))
    assert summary(ran) == ["breaking refusal.stale/fields/retry", "other retry"]
    assert ran.json["changes"][0]["old"] == "When to call again."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Send `*a*`.", "Send `_a_`."),
        ("Send `a b`.", "Send `a  b`."),
        ("- One\n- Two", "- One\n    - Two"),
        ("Run:\n\n    ls", "Run:\n\nls"),
        ("Run:\n\n    if a:\n        b", "Run:\n\n    if a:\n    b"),
        ("Run:\n\n    echo 'a b'", "Run:\n\n    echo 'a  b'"),
    ],
)
def test_code_and_nesting_are_not_layout(diff, old, new):
    assert summary(diff(stale(why=new), stale(why=old))) == ["reworded why"]


def test_a_field_with_no_description_is_compared(diff):
    with_field = stale(fields=STALE["fields"] | {"when": ""})
    assert summary(diff(with_field)) == ["reworded field"]
    assert summary(diff({}, with_field)) == ["breaking refusal.stale/fields/when"]


def test_a_skip_is_not_hidden_by_an_edit_and_a_new_example(diff):
    new = stale(examples=[OTHER, SKIPPED | {"before": "git switch feature"}])
    assert breaking(diff(new, stale(examples=[EXAMPLE]))) == ["refusal.stale/skip"]


@pytest.mark.parametrize("site_url", [None, "https://example.org/"])
def test_types_that_only_a_deploy_knows_are_kept_too(diff, site_url):
    def keys(new):
        return breaking(diff({"catalog.yml": FROM_ENV} | new, {"catalog.yml": FROM_ENV}, env={"SITE_URL": site_url}))

    assert keys({"catalog.yml": FROM_ENV.replace("/}", "/}errors/")}) == ["base_url"]
    assert keys({"catalog.yml": FROM_ENV.replace("8000/}", "9000/docs/}")}) == []
    local = renamed(aliases=["stale", "outdated"], code="stale", type="http://127.0.0.1:8000/refusal/stale")
    assert keys(local) == ["refusal.stale/type"]


def test_stating_a_status_or_a_type_for_the_first_time_breaks_nothing(diff):
    assert breaking(diff({}, {"catalog.yml": CLI_CATALOG, **stale(status=None)})) == []


@pytest.mark.parametrize("settings", [SETTINGS, FROM_ENV, CLI_CATALOG])
def test_the_fix_for_a_rename_leaves_no_breaking_change(diff, settings):
    both = {"catalog.yml": settings}
    fix = diff(both | renamed(), both).json["diagnostics"][0]["fix"]
    keys = yaml.safe_load("\n".join(fix.split("\nTo break")[0].split("\n")[1:]))
    assert keys["aliases"] == ["outdated", "stale"]
    if settings == FROM_ENV:
        assert diff(both | renamed(**keys), both).codes == ["invalid_value"]
        keys["type"] = re.sub("<.*>", "https://example.org", keys["type"])
    assert breaking(diff(both | renamed(**keys), both)) == []
    assert breaking(diff(both | renamed(**keys | {"type": "urn:x"}), both)) == ["refusal.stale/type"] * ("type" in keys)


def test_an_acceptance_counts_only_until_it_is_in_the_base(diff):
    line = {"catalog.yml": SETTINGS + "accept_breaking: {refusal.stale/status: It was never 409.}"}
    assert diff(line, line, "json", "--strict").status == 0
    again = diff(line | stale(status=400), line)
    assert breaking(again) == ["refusal.stale/status"]
    assert "give it a new reason" in again.json["diagnostics"][0]["fix"]
    unused = diff(line, None, "json", "--strict")
    assert (unused.codes, unused.status) == (["unused_ignore"], 1)


@pytest.mark.parametrize("site_url", [None, "https://preview.example.org/7/"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FROM_ENV, FROM_ENV),
        (FROM_ENV, SETTINGS),
        (FROM_ENV.replace("base_url: ", "base_url: >-\n  "), SETTINGS),
        (SETTINGS, CLI_CATALOG + "base_url: ${env.SITE_URL:-https://example.org/docs/}"),
    ],
)
def test_the_environment_is_no_change(diff, old, new, site_url):
    assert summary(diff({"catalog.yml": new}, {"catalog.yml": old}, env={"SITE_URL": site_url})) == []


def test_a_base_with_errors_is_still_compared(diff):
    old = stale(colour="red", see="topic.nowhere") | {
        "refusals/unreadable.yml": "title: [",
        "topics/editing.md": "No title",
    }
    ran = diff(stale(status=409), old)
    assert breaking(ran) == ["refusal.stale/status", "refusal.unreadable"]
    assert "other not compared, because the base's file cannot be read" in summary(ran)
    assert "refusals/stale.yml, refusals/unreadable.yml, topics/editing.md" in ran.json["notes"][0]
    assert breaking(diff(stale(code="x"), {"catalog.yml": "executors: ["})) == ["refusal.stale/code"]
    newer = diff({}, {"catalog.yml": "format_version: 99"})
    assert (newer.codes, newer.status) == (["newer_format"], 2)


def test_errors_in_the_catalog_are_not_taken_for_removals(diff):
    ran = diff(stale(colour="red"))
    assert (ran.codes, ran.status) == (["unknown_key"], 1)


def test_nothing_is_imported_or_run(diff, tmp_path):
    touched = tmp_path / "touched"
    files = {"catalog.yml": "executors: {local: {uses: 'marking:Tool'}}", "marking.py": f"open({str(touched)!r}, 'w')"}
    assert diff(files, files).status == 0
    assert not touched.exists()


@pytest.mark.parametrize("format", ["text", "json", "markdown", "github"])
def test_no_secret_is_shown(diff, format):
    def side(token):
        call = {"request": "GET /a", "headers": {"Authorization": f"Bearer {token}", "Key": f"${{env.K:-{token}-2}}"}}
        executor = {"uses": "http", "url": "http://127.0.0.1:1", "env": {"KEY": f"{token}-3"}}
        example = {"before": call | {"query": {"v": token[0]}}, "after": call}
        return {"catalog.yml": yaml.safe_dump({"executors": {"api": executor}}), **stale(examples=[example])}

    ran = diff(side("new-hunter2-token"), side("old-hunter2-token"), format)
    assert "otherwise changed" in ran.out or "example's before" in ran.out
    assert "hunter2" not in ran.out


def test_recorded_replies_are_compared_word_by_word(tmp_path):
    tool = """
        import uuid
        from refusals import Refused

        def read(id=None):
            if id is None:
                raise Refused("stale", "{words}", trace=uuid.uuid4().hex)
            return {{"id": id}}
    """
    files = {
        "catalog.yml": FROM_ENV.replace("uses: cli", "uses: python, target: tool, code_at: json.code"),
        "refusals/stale.yml": "title: A\nbefore: {tool: read, save: {t: json.trace}}\nafter: {tool: read, args: [1]}",
    }
    for name, words in (
        ("base", "Your copy is old."),
        ("same", "Your copy is old."),
        ("catalog", "Your copy is stale."),
    ):
        folder = write(tmp_path / name, files | {"tool.py": tool.format(words=words)})
        assert refusals("verify", "--record", "--catalog", folder).status == 0
    assert refusals("diff", "base", "--catalog", "same", cwd=tmp_path).out == "No changes against base.\n"
    ran = refusals("diff", "base", cwd=tmp_path)
    assert ran.status == 0
    assert "recorded reply to before: Your copy is [-old-]{+stale+}." in ran.out


def test_the_markdown_report_is_in_order(diff):
    new = stale(status=409, why="Your copy is staler than the stored one.") | {"topics/new.yml": "title: New"}
    ran = diff(
        new | {"topics/editing.md": TOPIC.replace("Editing", "Editing\nretired: {since: '2'}")}, None, "markdown"
    )
    assert re.findall("^### (.*)", ran.out, re.MULTILINE) == ["Breaking changes", "Reworded", "Added", "Retired"]
    assert "Your copy is <del>older</del> <ins><b>staler</b></ins> than" in ran.out
    assert "status: 412" in ran.out
    assert ran.status == 1


class TextOutsideCode(HTMLParser):
    """Collects the tags of a page, and its text outside <code>."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.depth, self.text = set(), 0, ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.depth += tag == "code"

    def handle_endtag(self, tag):
        self.depth -= tag == "code"

    def handle_data(self, data):
        self.text += "" if self.depth else data


ODD = "@octocat #12 </code></p><img src=x> `a` | b | :tada: $x$ [l](//example.org)\n\n```\n# h\n\n::error::x\r\x1b[2J"


def test_markup_in_a_catalog_is_shown_as_text(diff):
    old = stale(code=ODD + "1", fields={ODD: "a"}, examples=[EXAMPLE | {"title": ODD}], status=400)
    new = stale(
        code=ODD,
        title=ODD,
        message=ODD,
        why=ODD,
        examples=[EXAMPLE | {"title": ODD, "skip": ODD}],
        since=ODD,
    )
    new |= {"refusals/odd.yml": entry(title=ODD, code=ODD, aliases=None, retired={"since": ODD})}
    new["catalog.yml"] = SETTINGS + yaml.safe_dump({"accept_breaking": {"refusal.stale/status": ODD, ODD: "a"}})
    report = diff(new, old, "markdown").out
    page = TextOutsideCode(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(report))
    assert page.tags <= {"h2", "h3", "h4", "p", "b", "br", "code", "del", "ins", "ul", "li"}
    assert page.depth == 0
    assert not re.search("octocat|#12|tada|example.org", page.text)
    assert "@octocat #12 </code></p><img src=x> `a` | b |" in html.unescape(report)
    text = diff(new, old, "text").out
    assert "\x1b" not in text + report
    assert not re.search(r"^\s*::", text, re.MULTILINE)


def test_a_large_report_fits_in_a_comment_and_keeps_the_breaking_change(diff):
    def side(word):
        return {f"topics/t{number}.yml": f"title: T\nbody: {f'{word} & ' * 3000}" for number in range(40)}

    report = diff(side("新しい") | stale(code="x" * 100_000), side("old"), "markdown").out
    assert len(report.encode()) < 65_000
    assert "The code changed" in report
    assert "40 reworded" in report
    assert re.search(r"\d+ more did not fit", report)


def test_every_wording_can_be_read_before_any_code_exists(make_catalog):
    long = "word " * 1000 + "end"
    draft = entry(examples=None, body=long)
    folder = make_catalog({"catalog.yml": "title: Acme", "refusals/stale.yml": draft, "topics/editing.md": TOPIC})
    for format in ("text", "markdown"):
        ran = refusals("diff", "--all", "--catalog", folder, "--format", format)
        assert ran.status == 0
        for words in (
            STALE["title"],
            STALE["message"],
            STALE["why"],
            "Who changed it.",
            "Keep them.",
            long,
            "2 entries",
        ):
            assert words in ran.out
    assert refusals("diff", "--all", "main", "--catalog", folder).status == 2
    write(folder, {"refusals/untitled.yml": "why: No title."})
    assert refusals("diff", "--all", "--catalog", folder).status == 1


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("nothing", "Two rows were written.", ["breaking refusal.stale/landed"]),
        ("nothing", None, ["breaking refusal.stale/landed"]),
        ("Two rows were written.", "nothing", ["breaking refusal.stale/landed"]),
        ("Two rows were written.", "Two rows are saved.", ["reworded landed"]),
        (None, "nothing", ["reworded landed"]),
        ("nothing", "Nothing.", []),
    ],
)
def test_whether_anything_landed_is_a_contract(diff, old, new, expected):
    assert summary(diff(stale(landed=new), stale(landed=old))) == expected


NULL_TYPE = {"refusals/stale.yml": entry() + "type: null\n"}


@pytest.mark.parametrize("settings", [SETTINGS, FROM_ENV, CLI_CATALOG + "base_url: ${env.SITE_URL:-}"])
def test_a_null_type_removes_the_default_one(diff, settings):
    both = {"catalog.yml": settings}
    assert summary(diff(NULL_TYPE | both, both)) == ["breaking refusal.stale/type"]
    assert summary(diff(both, NULL_TYPE | both)) == ["other type"]
    assert summary(diff(NULL_TYPE | both, NULL_TYPE | both)) == []


def test_a_null_type_does_not_depend_on_base_url(diff):
    assert breaking(diff(NULL_TYPE, stale(type="urn:stale"))) == ["refusal.stale/type"]
    moved = {"catalog.yml": SETTINGS.replace("docs", "moved")}
    assert summary(diff(NULL_TYPE | moved, NULL_TYPE)) == ["other base_url"]
    assert breaking(diff(NULL_TYPE | {"catalog.yml": CLI_CATALOG}, {"catalog.yml": CLI_CATALOG})) == []


def test_a_new_version_of_the_tool_is_named_once(tmp_path):
    for name, version in (("base", "1.4.0"), ("catalog", "2.0.0")):
        files = {
            "catalog.yml": "executors: {sh: {uses: cli, version: {run: 'cat ${catalog}/v', save: {version: text}}}}",
            "v": version.encode(),
            "topics/a.yml": "title: A\ncalls: echo a",
            "topics/b.yml": "title: B\ncalls: echo b",
        }
        assert refusals("verify", "--record", "--catalog", write(tmp_path / name, files)).status == 0
    ran = refusals("diff", "base", "--format", "json", cwd=tmp_path)
    changes = [(change["what"], change["name"], change["old"], change["new"]) for change in ran.json["changes"]]
    assert (changes, ran.status) == ([("the tool's recorded version", "sh", "1.4.0", "2.0.0")], 0)
