"""The rules for Windows that can be tested on any system."""

import json
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import refusals, write
from refusals.catalog import variables
from refusals.executors.windows_programs import batch_command, find_program, without_repeated_names
from refusals.judge.varying import differences_in_data
from refusals.redaction import Redactor
from refusals.run import environment
from refusals.run.scope import path_spellings

LAUNCHER = '@ECHO off\r\ngoto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" "%~dp0\\cli.js" %*\r\n'


def split(command, *, windows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variables, "_ON_WINDOWS", windows)
        return list(variables.split_command(command))


@pytest.mark.parametrize(
    ("command", "on_windows", "elsewhere"),
    [
        (r"type C:\new\a.txt", ["type", r"C:\new\a.txt"], ["type", "C:newa.txt"]),
        (r"${catalog}\bin\${name}", [r"${catalog}\bin\${name}"], ["${catalog}bin${name}"]),
        (r"..\..\élan logs\*.txt", [r"..\..\élan", r"logs\*.txt"], ["....élan", "logs*.txt"]),
        (r"a\ b \* \; \" c\\d", ["a b", "*", ";", '"', r"c\d"], None),
        (r"""'\\host\share\' "C:\My files\a" """, ["\\\\host\\share\\", r"C:\My files\a"], None),
        ("a \\\n b", ["a", "b"], None),
    ],
)
def test_backslashes_in_a_command(command, on_windows, elsewhere):
    assert split(command, windows=True) == on_windows
    assert split(command, windows=False) == (elsewhere or on_windows)


@given(st.lists(st.text("ab\\ '\"*.&é"), min_size=1), st.booleans())
def test_quoted_words_are_split_alike_everywhere(words, windows):
    assert split(shlex.join(words), windows=windows) == words


def test_a_program_is_found_on_the_path_that_it_is_given(tmp_path):
    write(tmp_path, {"a/npx": "", "a/npx.cmd": "", "b/npx.exe": "", "b/tool.v2.bat": "", "here.exe": ""})
    env = {"Path": f'{tmp_path / "a"};;"{tmp_path / "b"}"'}
    assert find_program("npx", tmp_path, env) == tmp_path / "a/npx.cmd"
    assert find_program("npx.exe", tmp_path, env) == tmp_path / "b/npx.exe"
    assert find_program("tool.v2", tmp_path, env) == tmp_path / "b/tool.v2.bat"
    assert find_program("./here", tmp_path, env) == tmp_path / "here.exe"
    with pytest.raises(FileNotFoundError):
        find_program("here", tmp_path, env)


def test_arguments_of_a_batch_file_are_quoted():
    command = batch_command(r"C:\a b\x.cmd", ["--to", r"C:\d", "a&b", "", "k=v", "a b\\"], LAUNCHER)
    assert command == r' "C:\a b\x.cmd" --to C:\d "a&b" "" "k=v" "a b\\"'


@given(st.lists(st.text('a &|<>^%!()"\\\n')))
def test_no_syntax_is_left_outside_quotes(arguments):
    if any(character in "".join(arguments) for character in '"%\n'):
        with pytest.raises(OSError, match="would interpret"):
            batch_command("x.cmd", arguments, LAUNCHER)
        return
    outside_quotes = batch_command("x.cmd", arguments, LAUNCHER).split('"')[::2]
    assert set("".join(outside_quotes)) <= set("a \\")


@pytest.mark.parametrize(
    "script", ["echo %~1", 'if "%1"=="" exit', 'tool "%*"', "CALL other %*", "set all= %*", "more | tool %*"]
)
@pytest.mark.parametrize("argument", ["a&b", "a|b", "%OS%", "a^b", ">b"])
def test_syntax_is_not_given_to_a_script_that_reads_its_arguments(script, argument):
    assert batch_command("x.cmd", ["two words!"], script)
    with pytest.raises(OSError, match="in argument 2"):
        batch_command("x.cmd", ["first", argument], script)


def test_other_arguments_that_cmd_would_change():
    with pytest.raises(OSError, match="'!'"):
        batch_command("x.cmd", ["!OS!"], "setlocal EnableDelayedExpansion\n" + LAUNCHER)
    with pytest.raises(OSError, match="8,000"):
        batch_command("x.cmd", ["a" * 9000], LAUNCHER)


@pytest.mark.parametrize(("windows", "left"), [(True, {}), (False, {"PATH": "old", "HOME": "home"})])
def test_letter_case_in_the_names_of_variables(monkeypatch, windows, left):
    monkeypatch.setattr(environment, "_ON_WINDOWS", windows)
    merged = environment.with_overrides({"PATH": "old", "HOME": "home"}, {"Path": "new", "home": None})
    assert merged == {"Path": "new", **left}


def test_the_last_spelling_of_a_variable_counts():
    assert without_repeated_names({"PATH": "old", "a": "1", "Path": "new"}) == {"Path": "new", "a": "1"}


def test_a_windows_path_is_recorded_as_a_linux_one_is():
    redactor = Redactor()
    for spelling in path_spellings(r"C:\Users\Zoë\1"):
        redactor.rename(spelling, "${tmp}")
    path = r"C:\Users\Zoë\1\my notes\a.txt"
    recorded = "${tmp}/my notes/a.txt"
    for write_path in (str, repr, json.dumps):
        assert not differences_in_data(redactor.text(write_path(path) + "\r\n"), write_path(recorded) + "\n")
    assert redactor.text("file:///c:/Users/Zoë/1/a") == "file://${tmp}/a"
    assert differences_in_data(recorded, r"${tmp}\my notes\b.txt")
    assert differences_in_data("use a/b", r"use a\b")
    assert path_spellings("/home/a\\b") == ["/home/a\\b"]


def test_a_recording_made_on_linux_is_current_here():
    ran = refusals("verify", "--strict", "--catalog", Path(__file__).parent / "recorded_on_linux")
    assert ran.status == 0, ran.out
