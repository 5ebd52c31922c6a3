"""Two calls are the same operation if only their arguments differ."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refusals.catalog.operations import names_call, same_operation, seems_same_operation, seems_to_name_call
from refusals.model.calls import Call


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
        ("git branch ci/push", "git push", False),
        ("container kill a", "container pause a", False),
        ("gh pr merge 1", "gh pr view 1", False),
        ("${python} a.py add", "python3 -u tools/a.py add", True),
        ("python a.py", "python b.py", False),
        ("python -m pip install a", "uv run pip install a", True),
        ("sh -c 'cd a && git push'", "git push", True),
        ("sh -c 'cd a && git push'", "sh -c 'cd a && ls'", False),
        ("git push", "/usr/bin/git -C dir push --force", True),
        ("git push", ("git", "push"), True),
        ("tool -v push", "tool push", True),
        ("tool put --rev abc a", "tool put a", True),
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
    assert seems_same_operation(push, Call(run=("git", "push", *second)))
    assert not same_operation(push, Call(run=("git", "fetch", *second)))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("git push origin", "git push upstream", True),
        ("gh pr merge one", "gh pr merge list", True),
        ("gh pr merge 1", "gh pr view 1", False),
    ],
)
def test_where_the_words_differ_only_a_guess_can_tell(first, second, expected):
    assert not same_operation(Call(run=first), Call(run=second))
    assert seems_same_operation(Call(run=first), Call(run=second)) is expected


@pytest.mark.parametrize(
    ("name", "command", "expected"),
    [
        ("git push", "git push origin", True),
        ("git push --force", "git push origin --force", True),
        ("git -C docs push", "git -C docs push origin", True),
        ("git push", "git branch ci/push", False),
        ("git push", "git branch push=1", False),
        ("git push --force", "git push origin", False),
        ("gh pr merge", "gh pr list --label merge", False),
        ("git stash drop", "git stash push -m drop", False),
    ],
)
def test_a_lock_names_whole_words_of_a_command(name, command, expected):
    assert names_call(name, Call(run=command)) is expected
    assert seems_to_name_call(name, Call(run=command)) is expected


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("git push", "git -C docs push"),
        ("git push", "git --no-pager branch push"),
        ("git push", "git -C push status"),
        ("git push", "env A=1 git --git-dir repo push"),
        ("git push", "timeout 5 /usr/bin/git push"),
        ("git push", "echo git push"),
        ("rm", "git rm --cached a"),
        ("refund", "${python} ${catalog}/tool.py refund 7"),
    ],
)
def test_only_a_guess_finds_a_lock_after_other_words(name, command):
    assert not names_call(name, Call(run=command))
    assert seems_to_name_call(name, Call(run=command))
