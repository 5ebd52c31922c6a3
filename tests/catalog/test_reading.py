"""What a valid catalog reads as, however it was saved."""

import pytest

from refusals.catalog.loader import load_catalog
from refusals.catalog.yaml_repair import parse
from refusals.model.keys import as_data

TEXT = (
    "---\ntitle: Café ☕\nbefore: a\nafter: {run: b, stdin: x}\nfiles:\n  a.txt: |\n    one\n    two\n---\nBody\nmore\n"
)


def entry_of(folder, id="refusal.a"):
    catalog, findings = load_catalog(folder)
    assert findings == []
    return catalog.entries[id]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_editors_file_reads_like_a_clean_one(make_catalog, encoding, newline):
    entry = entry_of(make_catalog({"refusals/a.md": TEXT.replace("\n", newline).encode(encoding)}))
    assert (entry.title, entry.body, entry.examples[0].files) == ("Café ☕", "Body\nmore", {"a.txt": "one\ntwo\n"})


def test_backups_dotfiles_and_readmes_are_ignored(make_catalog):
    junk = ["a.md~", ".a.md.swp", "#a.md#", "a.md.bak", "a.md.orig", "._a.md", ".DS_Store", ".git/x.yml", "README.md"]
    catalog, findings = load_catalog(
        make_catalog({"refusals/a.md": TEXT, **{f"refusals/{name}": "[" for name in junk}})
    )
    assert (list(catalog.entries), findings) == (["refusal.a"], [])


def test_a_merge_tools_copy_is_ignored_only_beside_its_original(make_catalog):
    names = ("a.md", "a_LOCAL_12.md", "ERR_REMOTE_404.md")
    catalog, _ = load_catalog(make_catalog({f"refusals/{name}": TEXT for name in names}))
    assert list(catalog.entries) == ["refusal.ERR_REMOTE_404", "refusal.a"]


def test_scalars_follow_json_and_text_keeps_its_spelling(make_catalog):
    entry = entry_of(
        make_catalog(
            {
                "refusals/a.yml": """
                    title: 1e3
                    code: 404
                    since: 1.10
                    tags: [NO, true, 007]
                    x-ours: {anything: 1}
                    retry: never
                    executor: py
                    before:
                      tool: t
                      args: [NO, on, 15:00, 2026-12-25, 007, 1e3, -0.5, 0x1F, 1_000, ~, True, null, true, "1", !!str 2]
                """,
                "catalog.yml": "executors: {py: {uses: python, target: m}}",
            }
        )
    )
    assert (entry.title, entry.code, entry.since, entry.tags) == ("1e3", "404", "1.10", ("NO", "true", "007"))
    expected = [
        "NO",
        "on",
        "15:00",
        "2026-12-25",
        "007",
        1000.0,
        -0.5,
        "0x1F",
        "1_000",
        "~",
        "True",
        None,
        True,
        "1",
        "2",
    ]
    assert entry.examples[0].before.args == expected


@pytest.mark.parametrize(("line", "code"), [("", "a"), ("code: null", None), ("code:", "a"), ('code: "null"', "null")])
def test_the_code_defaults_to_the_name(make_catalog, line, code):
    assert entry_of(make_catalog({"refusals/deep/er/a.yml": f"title: T\nskip: later\n{line}\n"})).code == code


def test_merge_keys_give_way_to_written_ones(make_catalog):
    text = """
        title: T
        x-base: &base {before: a, after: b, title: base}
        x-other: &other {before: z, setup: s}
        examples:
          - {title: mine, <<: [*base, *other]}
    """
    example = as_data(entry_of(make_catalog({"refusals/a.yml": text})).examples[0])
    assert (example["title"], example["before"], example["setup"]) == ("mine", {"run": "a"}, [{"run": "s"}])


@pytest.mark.parametrize(
    ("site", "uri"), [("", "http://a.example/refusal/a"), ("https://b.example/x", "https://b.example/x/refusal/a")]
)
def test_the_type_comes_from_base_url(make_catalog, monkeypatch, site, uri):
    monkeypatch.setenv("SITE_URL", site)
    settings = "base_url: ${env.SITE_URL:-http://a.example/}\nexecutors: {e: {uses: http, url: '${env.UNSET}'}}"
    assert entry_of(make_catalog({"catalog.yml": settings, "refusals/a.yml": "title: T\nskip: later"})).type_uri == uri


def test_sections_are_level_two_headings_outside_code(make_catalog):
    body = "Intro\n## What's `new`?\n```\n## not one\n[x](topic.gone)\n```\n### Deeper\n## Été {#summer}\n## 限度 ##\n"
    topic = entry_of(make_catalog({"topics/a.md": f"---\ntitle: T\n---\n{body}"}), "topic.a")
    assert [(section.id, section.title) for section in topic.sections] == [
        ("whats-new", "What's `new`?"),
        ("summer", "Été"),
        ("限度", "限度"),
    ]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("before: {request: PUT /x/${id}}", 'before: {request: "PUT /x/${id}"}'),
        ("before: {request: PUT /x/${id}, json: {a: ${b}}}", 'before: {request: "PUT /x/${id}", json: {a: "${b}"}}'),
        ("message: {name} not found", 'message: "{name} not found"'),
        ("message: {name}", 'message: "{name}"'),
        ("message: fatal: no branch", 'message: "fatal: no branch"'),
        ("message: 'a' is no branch", "message: \"'a' is no branch\""),
        ("title: See issue #12", 'title: "See issue #12"'),
        ("why: `id` is wrong", 'why: "`id` is wrong"'),
        ("fix: [Read](topic.a) first", 'fix: "[Read](topic.a) first"'),
        ("a:\n\tb: 1", "  b: 1"),
        ("a:\n  b: 1\n\u00a0 c: 2\n  d: 3", "  c: 2"),
        ("a: 1\n b: 2", "b: 2"),
        ("examples:\n- before: a\n after: b", "  after: b"),
        ("a:1\nb: 2", "a: 1"),
        ("pointer: #/age", 'pointer: "#/age"'),
        ("json: {pointer: #/age, b: 1}\nc: 1", 'json: {pointer: "#/age", b: 1}'),
        ("args: {text: Hello, world}", 'args: {text: "Hello, world"}'),
        ("that: !(json.ok)", 'that: "!(json.ok)"'),
        ("headers: {If-Match: *}", 'headers: {If-Match: "*"}'),
        ("save: {a: json.a[0]}", 'save: {a: "json.a[0]"}'),
        ('code_regex: "^\\d+"', "code_regex: '^\\d+'"),
        ('a: "open\nb: 1', 'a: "open"'),
        ("a: {b: 1\nc: 2", "a: {b: 1}"),
    ],
)
def test_the_fix_shows_the_line_as_it_should_be(written, meant):
    node, findings = parse(written, "a.yml")
    assert [finding.fix.partition("write the line as:\n")[2] for finding in findings] == [meant]
    lines = written.split("\n")
    lines[findings[0].line - 1] = meant
    assert node is not None
    assert parse("\n".join(lines), "a.yml")[1] == []


@pytest.mark.parametrize(
    "text", ["a: 1 # note", "a: 1 #note", "a: # note\n  b: 1", "a: #note\n  b: 1", "a: x#y", "a: {b: }"]
)
def test_comments_are_still_comments(text):
    assert parse(text, "a.yml")[1] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\na: 1\n```", "Markdown fence"),
        ("a: 1\n<<<<<<< HEAD\nb: 1", "merge conflict"),
        ("a:\u00a01\nb: 2", "no-break"),
    ],
)
def test_the_message_names_what_is_hard_to_see(text, cause):
    assert cause in parse(text, "a.yml")[1][0].message


@pytest.mark.parametrize(
    ("path", "keys", "pieces"),
    [
        (
            "refusals/a.yml",
            "body: B\nprocedure: [P1, P2]\nfix: [F1, F2]\nwhy: W\nlanded: L\nskip: later",
            [("why", "W"), ("fix", "F1"), ("fix", "F2"), ("procedure", "P1"), ("procedure", "P2"), ("body", "B")],
        ),
        ("topics/a.yml", "body: B\nsummary: S", [("summary", "S"), ("body", "B")]),
        ("topics/a.yml", 'summary: ""', []),
    ],
)
def test_an_entry_lists_its_markdown_with_the_body_last(make_catalog, path, keys, pieces):
    catalog, _ = load_catalog(make_catalog({path: f"title: T\n{keys}"}))
    (entry,) = catalog.entries.values()
    assert entry.markdown == pieces


@pytest.mark.parametrize(
    ("line", "whole"),
    [
        ("fix: Tell the lead in #ap-team. Do not pay it.", "Tell the lead in #ap-team. Do not pay it."),
        ("why: It was posted to #general", "It was posted to #general"),
        ("fix: [Wait., Ask #billing.\n  ]", "Ask #billing."),
        ("does_not_mean:\n  - That the # key is broken.", "That the # key is broken."),
        ("fields:\n  colour: A value such as #fff", "A value such as #fff"),
        ("fix: Tell the lead in\n  #ap-team today.", "Tell the lead in #ap-team today."),
        ("examples:\n- skip: Needs the #staging server", "Needs the #staging server"),
    ],
)
def test_a_sentence_that_a_hash_cuts_short_is_a_warning(make_catalog, line, whole):
    _, findings = load_catalog(make_catalog({"refusals/a.yml": f"title: A\nskip: No server.\n{line}\n"}))
    [finding] = [finding for finding in findings if finding.code == "yaml_syntax"]
    assert (finding.severity, finding.fix.splitlines()[-1]) == ("warning", f'"{whole}"')


@pytest.mark.parametrize(
    "line",
    [
        "fix: Tell the lead. # Agreed in March",
        "fix: Tell the lead. #TODO ask again.",
        "fix: Tell the lead # Agreed in March.",
        "fix: Tell the lead # or not",
        "fix: Tell the lead\n#why: Not yet.",
        'fix: "Ask in #billing" #checked',
        "landed: nothing #checked",
        "code: no order #as it is sent.",
    ],
)
def test_a_comment_after_a_whole_value_is_not_reported(make_catalog, line):
    entry_of(make_catalog({"refusals/a.yml": f"title: A\nskip: No server.\n{line}\n"}))
