"""`refusals new`, run against the sample tool."""

import shutil

import pytest

from kit import CASES, need, refusals, write

pytestmark = pytest.mark.slow


@pytest.fixture
def new(desk, entries):
    """Runs `new`, and returns the entry once `verify` has passed it too."""

    def run(before, after, *more, folder=desk, env=None):
        ran = refusals("new", "x", "--catalog", folder, "--before", before, "--after", after, *more, env=env)
        assert ran.status == 0, ran.err
        assert ran.out == (folder / "refusals/x.yml").read_text()
        assert refusals("verify", "x", "--catalog", folder, "--format", "json", env=env).json["summary"]["passed"] == 1
        return entries(folder)["x"]

    return run


def failure(desk, *arguments, name="x"):
    """Runs `new`, checks that it fails and writes nothing, and returns its diagnostics."""
    existing = sorted(desk.rglob("*.y*ml"))
    ran = refusals("new", name, "--catalog", desk, *arguments)
    assert (ran.status, sorted(desk.rglob("*.y*ml"))) == (1, existing)
    return ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('words="no tab is called Q3." tab=Q3', "Cannot: no tab is called {tab}."),
        ("words=\"'a' is not a name\" name=a", "Cannot: '{name}' is not a name"),
        ('words="7 is not in 17..70" n=7', "Cannot: {n} is not in 17..70"),
        ('words="write {name} or {}"', "Cannot: write {{name}} or {}"),
        ('words="quote ticket TICKET, please"', "Cannot: quote ticket {value}, please"),
        ('words="FOLDER is full"', "Cannot: {tmp} is full"),
        ('words="TOKEN has lapsed"', "Cannot: {token} has lapsed"),
    ],
)
def test_what_varies_becomes_a_placeholder(desk, new, arguments, message):
    # The words go into the tool: as an argument, they would be one of the call's own values.
    words, _, rest = arguments.removeprefix('words="').partition('"')
    (desk / "desk.py").write_text((desk / "desk.py").read_text().replace('words=""', f"words={words!r}"))
    entry = new(f"say {rest}", "say ok=true", env={"TOKEN": "s3cret-s3cret"})
    assert (entry.code, entry.message, entry.landed) == ("said", message, "nothing")


def test_nothing_landed_is_claimed_only_where_it_is_true(new):
    assert new("half", "half ok=true").landed is None


def test_a_command_with_setup(new):
    need("git")
    setup = ("--setup", "git switch -c main", "--executor", "git", "--title", "No such branch")
    entry = new("git switch reference", "git switch -c reference", *setup)
    assert (entry.title, entry.code, entry.message) == ("No such branch", None, "fatal: invalid reference: {value}")
    assert (entry.executor, entry.examples[0].setup[0].run) == (("git",), "git switch -c main")


def test_a_problem_gives_its_title_and_type(new):
    entry = new("GET /typed", "GET /", "--executor", "api")
    assert (entry.title, entry.status, entry.type) == ("It is taken", 409, "https://api.example/problems/taken")


def test_a_deliberate_503_with_its_words_inside_the_json(desk, new):
    entry = new("GET /busy", "GET /", "--executor", "api")
    assert (entry.code, entry.status, entry.contains) == ("busy", 503, ("Ask 127.0.0.1", "again in a minute."))
    advice = refusals(
        "new", "y", "--catalog", desk, "--before", "GET /busy", "--after", "GET /", "--executor", "api"
    ).err
    assert "`code_at: json.error.code`" in advice
    assert "`message_at: json.error.message`" in advice
    assert "x.yml describes this reply too" in advice


def test_several_codes(tmp_path, new):
    folder = shutil.copytree(CASES / "ruff", tmp_path / "ruff", ignore=shutil.ignore_patterns("refusals"))
    before = '{run: ruff check --isolated --select F a.py, files: {a.py: "import os\\nprint(x)\\n"}}'
    entry = new(before, '{files: {a.py: "print(1)\\n"}}', folder=folder)
    assert (entry.code, entry.examples[0].other_codes) == ("F401", ("F821",))


def test_a_credential_must_come_from_a_variable(desk, new):
    wrong = "GET /private Authorization:'Bearer wrong-token'"
    real = "GET /private Authorization:'Bearer the-real-token'"
    guest = real.replace("the-real", "a-guest")
    safe = real.replace("the-real-token", "${env.REAL}")
    for before, after in ((wrong, real), (guest, safe)):
        errors = failure(desk, "--executor", "api", "--before", before, "--after", after)
        assert "error[literal_secret]" in errors
        assert "-token" not in errors
    assert new(wrong, safe, "--executor", "api", env={"REAL": "the-real-token"}).status == 401


@pytest.mark.parametrize("sent", ["?api_key=k3y-k3y", " access_token=k3y-k3y", " Token:k3y-k3y", " X-Auth-Key:k3y-k3y"])
def test_a_key_in_the_query_or_another_header_is_a_credential_too(desk, sent):
    after = f"GET /private{sent} Authorization:'Bearer ${{env.REAL:-the-real-token}}'"
    errors = failure(desk, "--executor", "api", "--before", "GET /private", "--after", after)
    assert "error[literal_secret]" in errors
    assert "k3y" not in errors


def test_a_known_secret_that_the_shell_expanded_goes_back_into_its_variable(new):
    entry = new("say key=s3cret-s3cret", "say ok=true", env={"TOKEN": "s3cret-s3cret"})
    assert entry.examples[0].before.args == {"key": "${env.TOKEN}"}


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("say ok=true", "say ok=true", "before_succeeded"),
        ("say", "say", "after_refused"),
        ("sya", "say ok=true", "call_broken"),
        ("say some words", "say ok=true", "invalid_value"),
        ("{tool: say, arg: {}}", "say ok=true", "unknown_key"),
        ("{tool: [", "say ok=true", "yaml_syntax"),
        ("{request: GET /}", "say ok=true", "unfit_step"),
        ("say words=${id}", "say ok=true", "unknown_variable"),
        ("", "say ok=true", "invalid_value"),
    ],
)
def test_nothing_is_written_unless_it_verifies(desk, before, after, code):
    assert f"error[{code}]" in failure(desk, "--before", before, "--after", after)


def test_a_crash_gets_no_entry(desk):
    errors = failure(desk, "--executor", "api", "--before", 'POST /orders item=""', "--after", "GET /")
    assert "error[call_broken]" in errors


@pytest.mark.parametrize("name", ["taken", "TAKEN", "former", "taken.json", "index"])
def test_a_name_that_is_taken_in_any_way(desk, name):
    write(desk, {"refusals/group/Taken.md": "---\ntitle: T\nskip: no tool\naliases: [Former]\n---\n"})
    calls = ("--before", "say words=x", "--after", "say ok=true")
    assert "error[name_collision]" in failure(desk, *calls, name=name)
    if name == "taken":
        assert "code: said" in refusals("new", name, "--catalog", desk, "--dry-run", *calls).out
        assert not (desk / "refusals/taken.yml").exists()


def test_a_bad_name_or_executor(desk):
    calls = ("--before", "say", "--after", "say ok=true")
    assert "error[invalid_name]" in failure(desk, *calls, name="../x")
    assert 'did you mean "api"?' in failure(desk, *calls, "--executor", "apis")


def test_a_command_that_reads_like_a_constant(new):
    assert new("say", "say ok=true", "--setup", "{run: true}").examples[0].setup[0].run == "true"


def test_a_field_that_is_a_sentence_stays_in_the_message(desk, new):
    tool = """
        from refusals import Refused
        def page(limit):
            if limit == "ten":
                raise Refused("bad", "limit in query: this is no number", location="query", said="this is no number")
    """
    write(desk, {"catalog.yml": "executors: {t: {uses: python, target: pages}}", "pages.py": tool})
    assert new("page limit=ten", "page limit=10").message == "limit in {location}: this is no number"
