"""Writes an example as a script for a POSIX shell. Requests go through curl, and jq reads the replies."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from textwrap import indent
from typing import Any

from msgspec import UNSET

from refusals.catalog import variables
from refusals.model.calls import Step
from refusals.render import rewriting, shell
from refusals.render.curl import ADDRESS, ENCODE_FILTER, curl_arguments
from refusals.render.example_view import ExampleView
from refusals.render.scripts.checks import Check
from refusals.render.scripts.jq import TRUTHY, jq_condition, jq_filter
from refusals.render.scripts.plan import (
    GIT_IDENTITY,
    PATHS_INTO_HOME,
    PAUSE_SECONDS,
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
_OWN_VARIABLES = {"home", "last", "step", "tries", "sent"}
_RESERVED = _OWN_VARIABLES | {"status", "path", "argv", "options", "commands", "history", "prompt", "_"}
# A saved value is kept in this form too, if a call needs it.
_AS_JSON = "_json"
_LARGEST_EXACT_NUMBER = 2**53

# Not `case`, because zsh would expand the `!` of its pattern in a script that is pasted.
_PLAIN_FOLDER = """\
# The folder must have a path that needs no quotes.
expr "x$TMPDIR" : 'x/[A-Za-z0-9_./-]*$' >/dev/null || TMPDIR=/tmp"""
_EMPTY_HOME = rf"""# The commands get an empty home, so that your own settings and logins stay as they are.
home=$(mktemp -d) && printf '{GIT_IDENTITY}' >"$home/.gitconfig" || exit
export RUSTUP_HOME="${{RUSTUP_HOME:-$HOME/.rustup}}" PYTHONUSERBASE="${{PYTHONUSERBASE:-$HOME/.local}}"
""".strip()
_STEPS = r"""last=$(mktemp -d) || exit  # Holds the last reply.
show() { cat "$last/head" "$last/body" "$last/stderr"; echo; }
step() { step=$1; printf '== %s\n' "$1"; }
stop() { printf 'Stopped at "%s": %s\n' "$step" "$1" >&2; exit 1; }
expect() { grep -qxE "$1" "$last/status" || stop "expected status $1, got $(cat "$last/status")"; }"""
_SEND = """\
send() {
  : >"$last/body" 2>"$last/stderr"
  curl -sS -g -D "$last/head" -o "$last/body" -w '%{http_code}' "$@" >"$last/status" || stop 'curl failed'
  show
}"""
_RUN = """\
run() {{
  {command} >"$last/body" 2>"$last/stderr"
  echo $? >"$last/status"
  echo "exit $(cat "$last/status")" >"$last/head"
  show
}}"""
# What `expect` takes for any success of each kind of step.
_SUCCESS = {"request": "2..", "run": "0"}
_REPLY = """\
# Applies a jq filter to the last reply.
reply() {{
  jq -ncr {files} '{definitions}
    {{{members}}} | '"$1"
}}"""
# Each member of a reply, with the jq code that makes it from the files that `send` and `run` write.
_MEMBERS = {
    "json": "[$body | fromjson?][0]",
    "status": "($status | tonumber)",
    "text": "($body + $stderr)",
    "stdout": "$body",
    "stderr": "$stderr",
    "headers": (
        r'([$head | splits("\r\n") | capture("^(?<key>[^: ]+): *(?<value>.*)") | .key |= ascii_downcase]'
        " | from_entries)"
    ),
}
_HOLDS = 'holds() { [ "$(reply "$1 | truthy and . != 0" 2>/dev/null)" = true ]; }'
_VALUE = """\
value() {
  case $(reply "$1") in '' | '""' | '[]' | null) stop "the reply has nothing at $1" ;; esac
  reply "$1"
}"""
_PAUSE = """\
pause() {{
  tries=$((tries + 1))
  [ $tries -le {attempts} ] || stop 'gave up waiting'
  sleep {seconds}
}}"""
_ESCAPE = """\
# Writes a value for the inside of a JSON string.
escape() { jq -nr --arg text "$1" '$text | tojson | .[1:-1]'; }"""
_ENCODE = f"""\
# Writes a value for a path or a query.
encode() {{ jq -nr --arg text "$1" '$text | {ENCODE_FILTER}'; }}"""


def shell_script(view: ExampleView) -> Script:
    """Write the script of an example that sends requests or runs commands. Raises `NoScript`."""
    plan = make_plan(view, _is_reserved)
    return _ShellWriter(plan).script()


def _is_reserved(name: str) -> bool:
    return name in _RESERVED or name.endswith(_AS_JSON)


class _ShellWriter:
    """Writes one script. The calls come first, because they decide which functions it must start with."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._values = {saved.name: saved.value for saved in plan.saves}
        self._references = plan.references()
        self._has_conditions = False
        self._escapes = False
        self._encodes = False
        self._filters: list[str] = []
        self._job_functions: dict[str, str] = {}
        # The variables that the written calls use, each in the form in which it is used.
        self._used: set[str] = set()
        for step in plan.steps:
            self._used.update(variables.in_call(self._with_forms(step)))

    def script(self) -> Script:
        blocks = ["\n".join(self._action_lines(action)) for action in self._plan.actions]
        required = required_variables(self._references)
        functions = "\n".join(self._functions())
        # The parentheses keep `cd` and `exit` from acting on a shell into which the script is pasted.
        code = "\n\n".join(["\n".join(["(", *self._opening_lines(required)]), functions, *blocks]) + "\n)"
        return Script(
            note=needs_note(self._plan, self._programs(), required),
            language="sh",
            code=code,
            has_whole_setup=self._plan.has_whole_setup,
        )

    def _has(self, kind: str) -> bool:
        return any(step.kind == kind for step in self._plan.steps)

    def _programs(self) -> list[str]:
        programs = ["a POSIX shell"]
        if self._has("request"):
            programs.append("curl")
        if any(map(_needs_exact_digits, self._values.values())):
            programs.append("jq 1.7 or later")
        elif self._filters or self._escapes or self._encodes:
            programs.append("jq")
        return programs + command_names(self._plan)

    def _opening_lines(self, required: Iterable[str]) -> Iterator[str]:
        checks = ['"${' + name + ':?}"' for name in required]
        if checks:
            yield ": " + " ".join(checks)
        if "catalog" in required:
            yield 'catalog=$(cd "$catalog" && pwd) || exit'
        if self._filters or self._escapes or self._encodes:
            # Without jq, every condition would seem false.
            yield "jq --version >/dev/null || exit"
        if self._has("run") or "tmp" in self._references:
            yield _PLAIN_FOLDER
        yield 'tmp=$(mktemp -d) && cd "$tmp" || exit'
        if self._has("run"):
            # As in the verified run, no command can ask a question.
            yield "exec </dev/null"
            if not self._plan.uses_real_home:
                yield _EMPTY_HOME

    def _functions(self) -> Iterator[str]:
        yield _STEPS
        if self._has("request"):
            yield _SEND
        if self._has("run"):
            yield _RUN.format(command=self._command_in_environment())
        if self._filters:
            yield self._reply_function()
        if self._plan.saves:
            yield _VALUE
        if self._has_conditions:
            yield _HOLDS
        if any(step.until for step in self._plan.steps):
            yield _PAUSE.format(attempts=self._plan.attempts, seconds=PAUSE_SECONDS)
        if self._escapes:
            yield _ESCAPE
        if self._encodes:
            yield _ENCODE
        for body, name in self._job_functions.items():
            yield f"{name}() {{\n{body}\n}}"

    def _command_in_environment(self) -> str:
        """`env` also makes sure that a command is a program, and not one of the script's functions."""
        env = self._plan.env
        if not self._plan.uses_real_home:
            env = dict.fromkeys(PATHS_INTO_HOME) | {"HOME": "${home}"} | env
        removed = [f"-u {shell.word(name)}" for name, value in env.items() if value is None]
        assigned = [_word(f"{name}={value}") for name, value in env.items() if value is not None]
        command = " ".join(["env", *removed, *assigned, '"$@"'])
        if self._plan.cwd:
            return f"(cd {_word(self._plan.cwd)} && {command})"
        return command

    def _reply_function(self) -> str:
        filters = " ".join(self._filters)
        members = ", ".join(f"{name}: {code}" for name, code in _MEMBERS.items() if _may_read(filters, name))
        files = [name for name in ("status", "head", "body", "stderr") if f"${name}" in members]
        definitions = ""
        if self._has_conditions or "truthy" in filters:
            definitions = f"\n    {TRUTHY}"
        options = " ".join(f'--rawfile {name} "$last/{name}"' for name in files)
        return _REPLY.format(files=options, definitions=definitions, members=members)

    def _action_lines(self, action: Action) -> Iterator[str]:
        step = action.step
        if step.kind:
            yield f"step {shell.word(action.label)}"
        for name, text in step.files.items():
            yield from _file_lines(name, text)
        if not step.kind:
            return
        lines = self._call(step)
        if action.job:
            lines += f"\n{self._job_function(action.job)}"
        lines = self._repeated_until(lines, step.until)
        if step.repeat > 1:
            if action.check_each:
                lines = "\n".join([lines, *self._check_lines(action, action.check_each)])
            lines = f"sent=0\nwhile [ $((sent += 1)) -le {step.repeat} ]; do\n{_indented(lines)}\ndone"
        yield lines
        yield from self._check_lines(action, action.check)
        for saved in action.saves:
            yield from self._save_lines(saved)

    def _check_lines(self, action: Action, check: Check) -> Iterator[str]:
        if check.status is None:
            steps = [action.step, action.job.step] if action.job else [action.step]
            successes = dict.fromkeys(_SUCCESS[step.kind] for step in steps if step.kind)
            yield f"expect {shell.word('|'.join(successes))}"
        else:
            yield f"expect {check.status}"
        for condition in check.must_hold:
            yield f"{self._holds(condition)} || stop {shell.word(f'expected {condition}')}"
        for condition in check.must_not_hold:
            yield f"! {self._holds(condition)} || stop 'the reply reports an error'"

    def _repeated_until(self, lines: str, condition: str | None) -> str:
        if condition is None:
            return lines
        loop = f"until {{\n{_indented(lines)}\n}} >/dev/null; {self._holds(condition)}; do pause; done"
        return f"tries=0\n{loop}\nshow"

    def _job_function(self, job: Job) -> str:
        """Return the name of the function that waits for a job. Calls in different roles need different ones."""
        lines = [f"{self._holds(job.when)} || return 0"]
        for saved in job.saves:
            lines += self._save_lines(saved)
        lines.append(self._repeated_until(self._call(job.step), job.step.until))
        name = "wait_for_job"
        if self._job_functions:
            name += f"_{len(self._job_functions) + 1}"
        return self._job_functions.setdefault(_indented("\n".join(lines)), name)

    def _holds(self, condition: str) -> str:
        self._has_conditions = True
        self._filters.append(jq_condition(condition))
        return f"holds {shell.word(jq_condition(condition))}"

    def _save_lines(self, saved: Saved) -> Iterator[str]:
        found = jq_filter(saved.expression)
        if saved.expression in ("stdout", "stderr", "text"):
            found += r' | sub("[\r\n]+$"; "")'
        forms = {saved.name: found, saved.name + _AS_JSON: f"{found} | values | tojson"}
        used_forms = [name for name in forms if name in self._used] or [saved.name]
        for name in used_forms:
            self._filters.append(forms[name])
            function = "reply" if saved.may_be_empty else "value"
            yield f"{name}=$({function} {shell.word(forms[name])}) || exit{saved.comment}"

    def _call(self, step: Step) -> str:
        if step.run is not None:
            line = "run " + " ".join(map(_word, variables.split_command(step.run)))
            return _with_input(line, step.stdin)
        view = self._plan.view
        step = self._with_forms(step)
        if _escaped_in_json(step):
            self._escapes = True
        arguments = curl_arguments(step, None, self._types(), cookies=view.config.keeps_cookies, in_script=True)
        if "$(encode " in arguments.text:
            self._encodes = True
        if arguments.needs_api_url:
            self._references.insert(0, ADDRESS)
        return f"send {arguments.text}"

    def _types(self) -> dict[str, Any]:
        """Return what tells `curl_arguments` that a variable holds JSON, a number or a whole URL."""
        types: dict[str, Any] = {}
        for name, value in self._values.items():
            types[name + _AS_JSON] = None
            if value is UNSET:
                value = self._plan.view.saved.get(name, "")
            types[name] = value
        return types

    def _with_forms(self, step: Step) -> Step:
        """Use the JSON form of a saved value that is alone in a JSON body."""
        if step.request is None or not self._values:
            return step

        def in_json(text: str, typed: bool) -> str:
            name = rewriting.lone_reference(text)
            if typed and name in self._values:
                return variables.as_written(f"{name}{_AS_JSON}")
            return text

        return rewriting.rewrite_call(step, in_json)


def _needs_exact_digits(value: Any) -> bool:
    """Tell whether jq 1.6, which reads each number as a float, would write this one differently."""
    return isinstance(value, Number) or (type(value) is int and abs(value) > _LARGEST_EXACT_NUMBER)


def _escaped_in_json(step: Step) -> bool:
    """Tell whether a variable stands inside one of the body's JSON strings."""
    return any(not reference.endswith(_AS_JSON) for reference in variables.references(step.json))


def _may_read(filters: str, member: str) -> bool:
    """Tell whether a filter may read this member of the reply. After another name, it is a member of something else."""
    return re.search(rf"(?<![\w\]])\.{member}\b", filters) is not None


def _word(text: str) -> str:
    return shell.word(*shell.split_variables(text))


def _file_lines(name: str, text: str) -> Iterator[str]:
    path = PurePosixPath(name)
    if path.parent.name:
        yield f"mkdir -p -- {shell.word(str(path.parent))}"
    yield _with_input(f"cat >{shell.word(name)}", text)


def _with_input(line: str, text: str | None) -> str:
    if text is None:
        return line
    if "\0" in text:
        raise NoScript("a shell cannot hold the NUL character in one of its files or inputs")
    return shell.with_input(line, shell.split_variables(text))


def _indented(lines: str) -> str:
    """Indent code, unless a line break in it may be part of a text."""
    if "<<'EOF'" in lines or any(map(_ends_inside_quotes, lines.split("\n"))):
        return lines
    return indent(lines, "  ")


def _ends_inside_quotes(line: str) -> bool:
    outside = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", "", line)
    return "'" in outside or '"' in outside
