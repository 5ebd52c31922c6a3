"""Two calls are the same operation if only their arguments differ."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refusals.calls import Call
from refusals.catalog.operations import repeats_operation, same_operation


def assert_same(first, second, expected):
    assert same_operation(first, second) is expected
    assert same_operation(second, first) is expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (Call(tool="edit", args={"a": 1}), Call(tool="edit", args=[2]), True),
        (Call(tool="edit"), Call(tool="read"), False),
        (Call(tool="edit"), Call(tool="Edit"), False),
        (Call(method="tools/list"), Call(method="tools/list", args={"cursor": "a"}), True),
        (Call(method="tools/list"), Call(method="prompts/list"), False),
        (Call(resource="doc://a"), Call(resource="doc://a"), True),
        (Call(resource="doc://a"), Call(resource="doc://b"), False),
        (Call(tool="edit"), Call(method="edit"), False),
        (Call(tool="edit"), Call(run="edit"), False),
        (Call(tool="edit"), Call(), False),
    ],
)
def test_named_calls_compare_by_kind_and_name(first, second, expected):
    assert_same(first, second, expected)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("PUT /docs/1", "PUT /docs/1?force=1", True),
        ("PUT /docs/1", "PUT /docs/1/", True),
        ("PUT /docs/1", "PUT /docs/1#top", True),
        ("PUT /docs/1", "PUT   /docs/1", True),
        ("PUT /docs/1", "PUT https://example.org/docs/1", True),
        ("PUT /docs/é", "PUT /docs/%C3%A9", True),
        ("PUT /docs/${id}", "PUT /docs/${id}", True),
        ("PUT /docs/1", "GET /docs/1", False),
        ("PUT /docs/1", "PUT /docs/2", False),
        ("PUT /docs/1", "PUT /docs", False),
    ],
)
def test_requests_compare_by_method_and_path(first, second, expected):
    assert_same(Call(request=first), Call(request=second, json={"a": 1}), expected)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("git push --lease", "git push origin main", True),
        ("git push origin", "git push upstream", True),
        ("git switch feat", "git switch -c main", True),
        ("gh pr merge 1", "gh pr view 1", False),
        ("gh pr merge one", "gh pr merge list", True),
        ("git stash", "git stash list", False),
        ("${python} a.py add", "python3 -u tools/a.py add", True),
        ("python a.py", "python b.py", False),
        ("python -m pip install a", "uv run pip install b", True),
        ("sh -c 'cd a && git push'", "git push", True),
        ("sh -c 'cd a && git push'", "sh -c 'cd a && ls'", False),
        ("git push", "/usr/bin/git -C dir push --force", True),
        ("git push", ("git", "push"), True),
        ("tool -v push", "tool push", True),
        ("tool --json put a", "tool --json put b", True),
        ("python -m tool push --lease", "python -m tool push", True),
        ("cp -n a.txt b.txt", "cp c.txt d.txt", True),
        ("git --version", "git push", True),
        ("git push", "hg push", False),
        ("git push", "git fetch origin", False),
        ("git push", "git commit -m push", False),
        ("git -C dir push", "git -C dir fetch", False),
        ("python tool.py push", "python tool.py fetch", False),
        ("python -m tool push", "python -m tool fetch", False),
        ("rails db:migrate", "rails db:seed", False),
    ],
)
def test_commands_compare_by_program_and_subcommand(first, second, expected):
    assert_same(Call(run=first), Call(run=second), expected)


ARGUMENTS = st.lists(st.sampled_from(["push", "fetch", "-C", "--force", "a.txt", "two words", "${x}"]), max_size=4)
COMMANDS = st.builds(lambda program, rest: Call(run=(program, *rest)), st.sampled_from(["git", "hg"]), ARGUMENTS)


@given(COMMANDS, COMMANDS)
def test_a_command_is_the_same_as_itself_and_order_does_not_matter(first, second):
    assert same_operation(first, first)
    assert same_operation(first, second) == same_operation(second, first)


@given(COMMANDS, COMMANDS)
def test_a_command_compares_alike_as_text_and_as_a_list(first, second):
    assert same_operation(Call(run=shlex.join(first.run)), second) == same_operation(first, second)


@given(ARGUMENTS, ARGUMENTS)
def test_nothing_after_the_subcommand_matters(first, second):
    push = Call(run=("git", "push", *first))
    assert same_operation(push, Call(run=("git", "push", *second)))
    assert not same_operation(push, Call(run=("git", "fetch", *second)))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("git switch feat", "git switch -c feat", True),
        ("git switch feat", "git --version", False),
        ("git switch feat", "git --exec-path", False),
        ("git switch feat", "git switch --help", False),
        ("mkdir a/b", "mkdir -p a/b", True),
        ("mkdir a/b", "mkdir --help", False),
        ("cat note", "cat note.txt", True),
    ],
)
def test_a_command_that_does_no_work_repeats_nothing(before, after, expected):
    assert repeats_operation(Call(run=before), Call(run=after)) == expected
