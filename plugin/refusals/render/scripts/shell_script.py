"""Writes an example as a script for a POSIX shell. Requests go through curl, and jq reads the replies.

`set -e` stops it, so a check is a plain test on a line of its own.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec import UNSET

from refusals.catalog import variables
from refusals.model.calls import Step
from refusals.render import rewriting, shell
from refusals.render.curl import ADDRESS, curl_arguments
from refusals.render.example_view import ExampleView
from refusals.render.scripts import jq
from refusals.render.scripts.checks import Check
from refusals.render.scripts.plan import (
    EMPTY_HOME,
    GIT_IDENTITY,
    PATHS_INTO_HOME,
    PAUSE_SECONDS,
    PYTHON_PROGRAM,
    Action,
    Job,
    NoScript,
    Plan,
    Saved,
    Script,
    command_names,
    make_plan,
    needs_note,
    required_variables,
)
from refusals.util.json_values import Number

# The script's own variables, and those to which zsh gives a meaning.
_OWN_VARIABLES = {"home", "code", "body", "errors", "headers", "turn", "attempt", "poll"}
_RESERVED = _OWN_VARIABLES | {"status", "path", "argv", "options", "commands", "history", "prompt", "_"}
# A saved value is kept in this form too, if a call needs it.
_AS_JSON = "_json"
_LARGEST_EXACT_NUMBER = 2**53
_WIDTH = 110
# The verified run started a program of this name, which a shell would not.
_BUILT_IN_COMMAND = re.compile(
    r"[.:[]|alias|bg|break|cd|command|continue|echo|eval|exec|exit|export|fc|fg|getopts|hash|history|jobs|kill|let|local"
    r"|printf|pwd|read|readonly|return|set|shift|source|test|time|times|trap|type|ulimit|umask|unalias|unset|wait"
)

_STOP = """\
set -e
trap '[ $? = 0 ] || { echo "Stopped: this step did not end as in the verified run." >&2; exit 1; }' EXIT"""
# curl exits with 28 when its time is over.
_HANG_UP = "--max-time 5 2>/dev/null || [ $? = 28 ]"
_PLAIN_FOLDER = """expr "x$TMPDIR" : 'x/[A-Za-z0-9_./-]*$' >/dev/null || TMPDIR=/tmp  # A path that needs no quotes."""


def shell_script(view: ExampleView) -> Script:
    """Write the script of an example that sends requests or runs commands. Raises `NoScript`."""
    return _ShellWriter(make_plan(view, _is_reserved)).script()


def _is_reserved(name: str) -> bool:
    return name in _RESERVED or name.endswith(_AS_JSON)


class _ShellWriter:
    """Writes one script. The steps come first, because they decide what it must start with."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._references = plan.references()
        self._needs_jq = False
        self._reads_xml = False
        # The variables that name a file with a part of the last reply.
        self._files: set[str] = set()
        self._job_functions: dict[str, str] = {}
        # What tells `curl_arguments` that a variable holds JSON, a number or a whole URL.
        self._types: dict[str, Any] = {}
        for saved in plan.saves:
            value = plan.view.saved.get(saved.name, "") if saved.value is UNSET else saved.value
            was_number = type(self._types.get(saved.name, 0)) is int and type(saved.value) is int
            self._types[saved.name] = value if was_number or type(value) is not int else ""
            self._types[saved.name + _AS_JSON] = None
        # The variables that the written calls use, each in the form in which it is used.
        self._used = {name for step in plan.steps for name in variables.in_call(self._with_forms(step))}

    def script(self) -> Script:
        blocks = ["\n".join(self._action_lines(action)) for action in self._plan.actions]
        functions = [f"{name}() {{\n{body}\n}}" for body, name in self._job_functions.items()]
        if self._reads_xml:
            functions.insert(0, jq.XML_FUNCTION)
        required = required_variables(self._references)
        opening = "\n".join(self._opening_lines(required))
        code = "\n\n".join([opening, *functions, *blocks])
        return self._plan.script("sh", needs_note(self._plan, self._programs(), required), code)

    def _has(self, kind: str) -> bool:
        return any(step.kind == kind for step in self._plan.steps)

    def _programs(self) -> list[str]:
        programs = ["a POSIX shell"]
        if self._has("request"):
            programs.append("curl")
        if any(_needs_exact_digits(saved.value) for saved in self._plan.saves):
            programs.append("jq 1.7 or later")
        elif self._needs_jq:
            programs.append("jq")
        if self._reads_xml:
            programs.append(PYTHON_PROGRAM)
        return list(dict.fromkeys(programs + command_names(self._plan)))

    def _opening_lines(self, required: dict[str, str]) -> Iterator[str]:
        if required:
            yield ": " + " ".join('"${' + name + ':?}"' for name in required)
        yield _STOP
        if "catalog" in required:
            yield 'catalog=$(cd "$catalog" && pwd)'
        if self._has("run") or "tmp" in self._references:
            yield _PLAIN_FOLDER
        if self._files:
            yield "; ".join(f"{name}=$(mktemp)" for name in sorted(self._files))
        yield 'tmp=$(mktemp -d); cd "$tmp"'
        if self._has("run"):
            yield "exec </dev/null  # No command can ask a question."
            yield from self._environment_lines()
        if self._needs_jq:
            # Without jq, every condition would seem false.
            yield "jq --version >/dev/null"

    def _environment_lines(self) -> Iterator[str]:
        env = self._plan.env
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in env):
            raise NoScript("a shell cannot set one of the tool's environment variables")
        if not self._plan.uses_real_home:
            yield f"# {EMPTY_HOME}"
            yield f"home=$(mktemp -d); printf '{GIT_IDENTITY}' >\"$home/.gitconfig\""
            yield 'export RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" PYTHONUSERBASE="${PYTHONUSERBASE:-$HOME/.local}"'
            env = dict.fromkeys(PATHS_INTO_HOME) | {"HOME": "${home}"} | env
        # One command sets them all, because `${env.HOME}` in a value means the real home.
        assigned = [f"{name}={_word(value)}" for name, value in env.items() if value is not None]
        yield "export " + " ".join(assigned)
        if removed := [name for name, value in env.items() if value is None]:
            yield "unset " + " ".join(removed)

    def _action_lines(self, action: Action) -> Iterator[str]:
        step = action.step
        if step.kind:
            heading = "== " + action.label.replace("\\", "/")
            yield f"echo {shell.word(heading)}"
        for name, text in step.files.items():
            yield from _file_lines(name, text)
        if not step.kind:
            return
        if step.run is not None and not (action.expressions or action.check.status):
            # It must only succeed, and `set -e` sees to that.
            yield shell.repeated(self._command(step), step.repeat)
            return
        expressions = action.expressions
        lines = [self._call(step, expressions, stays_open=action.stays_open)]
        if not step.until:
            lines.append(self._show(step, expressions))
        if action.job:
            lines.append(self._job_function(action.job, expressions))
        if step.until:
            lines = self._until_lines(lines, step, expressions, "attempt")
        if step.repeat > 1 and action.check_each:
            lines += self._check_lines(action, action.check_each)
        yield shell.repeated("\n".join(lines), step.repeat)
        if step.repeat == 1 or action.check != action.check_each:
            yield from self._check_lines(action, action.check)
        for saved in action.saves:
            yield from self._save_lines(saved, step)

    def _check_lines(self, action: Action, check: Check) -> Iterator[str]:
        step = action.step
        if check.status is not None:
            yield f'[ "$code" = {check.status} ]'
        elif action.job and action.job.step.kind != step.kind:
            yield "case $code in 0 | 2??) ;; *) exit 1 ;; esac"
        elif step.run is not None:
            yield '[ "$code" = 0 ]'
        else:
            yield "case $code in 2??) ;; *) exit 1 ;; esac"
        for condition in check.must_hold:
            yield f"[ {self._truth(condition, step)} = true ]"
        for condition in check.must_not_hold:
            yield f"[ {self._truth(condition, step)} != true ]"

    def _until_lines(self, sending: list[str], step: Step, expressions: list[str], counter: str) -> list[str]:
        turn = [
            *sending,
            f"[ {self._truth(step.until or '', step)} = true ] && break",
            f"[ ${counter} -lt {self._plan.attempts} ]; sleep {PAUSE_SECONDS}",
        ]
        loop = f"for {counter} in $(seq {self._plan.attempts}); do"
        return [loop, shell.indented("\n".join(turn)), "done", self._show(step, expressions)]

    def _job_function(self, job: Job, expressions: list[str]) -> str:
        """Return the name of the function that waits for a job. Calls in different roles need different ones."""
        lines = [f"[ {self._truth(job.when, job.step)} = true ] || return 0"]
        for saved in job.saves:
            lines += self._save_lines(saved, job.step)
        lines += self._until_lines([self._call(job.step, expressions)], job.step, expressions, "poll")
        name = "wait_for_job"
        if self._job_functions:
            name += f"_{len(self._job_functions) + 1}"
        return self._job_functions.setdefault(shell.indented("\n".join(lines)), name)

    def _jq(self, program: str, step: Step, options: str = "") -> str:
        self._needs_jq = True
        self._reads_xml |= "xml" in jq.members_read(program)
        return jq.command(program, options, is_command=step.run is not None)

    def _truth(self, condition: str, step: Step) -> str:
        """Write a word that is `true` if the condition holds for the last reply."""
        return f'"$({self._jq(jq.jq_condition(condition), step)} 2>/dev/null)"'

    def _save_lines(self, saved: Saved, step: Step) -> Iterator[str]:
        found = jq.jq_filter(saved.expression)
        if saved.expression in ("stdout", "stderr", "text"):
            found += r' | sub("[\r\n]+$"; "")'
        if type(saved.value) is int:
            found += " | numbers"
        elif saved.may_be_empty:
            found += " | strings"
        else:
            found += ' | select(IN(null, "", []) | not)'
        forms = {saved.name: found, saved.name + _AS_JSON: f"{found} | tojson"}
        for name in [name for name in forms if name in self._used] or [saved.name]:
            if name == saved.name and saved.expression == "stdout":
                line = f'{name}=$(cat "$body")'
            else:
                line = f"{name}=$({self._jq(forms[name], step, '-cr')})"
            yield line if saved.may_be_empty else f'{line}; [ -n "${name}" ]'

    def _command(self, step: Step) -> str:
        program, *arguments = variables.split_command(step.run or ())
        words = [shell.program_word(program), *map(_word, arguments)]
        if _BUILT_IN_COMMAND.fullmatch(program):
            words.insert(0, "env")
        line = " ".join(words)
        if self._plan.cwd:
            line = f"(cd {_word(self._plan.cwd)} && {line})"
        if step.stdin is None:
            return line
        return f"printf %s {_word(_without_nul(step.stdin))} | {line}"

    def _call(self, step: Step, expressions: list[str], *, stays_open: bool = False) -> str:
        """Send a step. Its status is then in `$code`."""
        if step.run is not None and not expressions:
            return f"code=0; {self._command(step)} 2>&1 || code=$?"
        self._files.add("body")
        if step.run is not None:
            self._files.add("errors")
            return f'code=0; {self._command(step)} >"$body" 2>"$errors" || code=$?'
        cookies = self._plan.view.config.keeps_cookies
        arguments = curl_arguments(self._with_forms(step), None, self._types, cookies=cookies, in_script=True)
        if arguments.needs_api_url:
            self._references.insert(0, ADDRESS)
        self._needs_jq |= "$(jq " in arguments.text
        program = """curl -sS -o "$body" -w '%{http_code}'"""
        if _reads_headers(expressions):
            self._files.add("headers")
            program += ' -D "$headers"'
        ending = [_HANG_UP] if stays_open else []
        return _wrapped([f"code=$({program}", *arguments.groups, *ending]) + ")"

    def _show(self, step: Step, expressions: list[str]) -> str:
        if step.run is not None:
            return 'cat "$body" "$errors"; echo "exit $code"' if expressions else 'echo "exit $code"'
        if _reads_headers(expressions):
            return 'cat "$headers" "$body"; echo'
        return 'echo "HTTP $code"; cat "$body"; echo'

    def _with_forms(self, step: Step) -> Step:
        """Use the JSON form of a saved value that is alone in a JSON body. A whole number is JSON as it is."""
        if step.request is None or not self._types:
            return step

        def in_json(text: str, typed: bool) -> str:
            name = rewriting.lone_reference(text)
            if typed and name in self._types and type(self._types[name]) is not int:
                return variables.as_written(f"{name}{_AS_JSON}")
            return text

        return rewriting.rewrite_call(step, in_json)


def _needs_exact_digits(value: Any) -> bool:
    """Tell whether jq 1.6, which reads each number as a float, would write this one differently."""
    return isinstance(value, Number) or (type(value) is int and abs(value) > _LARGEST_EXACT_NUMBER)


def _reads_headers(expressions: list[str]) -> bool:
    return any("headers" in jq.members_read(jq.jq_filter(expression)) for expression in expressions)


def _wrapped(groups: list[str]) -> str:
    """Join the parts of a command, on as few lines as hold them."""
    lines = groups[:1]
    for group in groups[1:]:
        if len(lines[-1]) + len(group) < _WIDTH:
            lines[-1] += f" {group}"
        else:
            lines.append(group)
    return " \\\n  ".join(lines)


def _word(text: str) -> str:
    return shell.word(*shell.split_variables(text))


def _file_lines(name: str, text: str) -> Iterator[str]:
    path = PurePosixPath(name)
    if path.parent.name:
        yield f"mkdir -p -- {shell.word(str(path.parent))}"
    yield shell.with_input(f"cat >{shell.word(name)}", shell.split_variables(_without_nul(text)))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise NoScript("a shell cannot hold the NUL character in one of its files or inputs")
    return text
