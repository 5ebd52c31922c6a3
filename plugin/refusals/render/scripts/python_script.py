"""Writes what every Python script has: its sandbox, and the steps with their checks, each of which is an `assert`."""

import re
from collections.abc import Iterator, Mapping
from textwrap import indent

from refusals.catalog import variables
from refusals.model.calls import Step
from refusals.render.python_code import PythonWriter, attribute, bracketed, import_lines, is_name, is_reserved, string
from refusals.render.scripts import python_expressions
from refusals.render.scripts.checks import Check
from refusals.render.scripts.plan import (
    EMPTY_HOME,
    GIT_IDENTITY,
    PATHS_INTO_HOME,
    PAUSE_SECONDS,
    PYTHON_PROGRAM,
    Action,
    NoScript,
    Plan,
    Saved,
    Script,
    command_names,
    for_the_reader,
    needs_note,
    required_variables,
)

# The group finds each name that is no attribute and no keyword argument, outside strings and comments.
_NAME_IN_CODE = re.compile(r'"(?:[^"\\\n]|\\.)*"|#.*|\.\w+|\w+=|(\w+)')
_PLAIN_FOLDER = r"""if os.name == "posix" and re.search(r"[^\w./-]", tempfile.gettempdir()):
    tempfile.tempdir = "/tmp"  # A path that needs no quotes."""
_TOOLCHAINS = """\
os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())"""
NOT_REFUSED = 'raise SystemExit("Stopped: the call was not refused.")'


class ScriptWriter:
    """What the two kinds of Python script share. A subclass says how to reach the tool, and how to call it."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.config = plan.view.config
        self.code = PythonWriter({saved.name: saved.value for saved in plan.saves})
        self.references = plan.references()
        self.early = plan.actions[: plan.before_start]
        self.late = plan.actions[plan.before_start :]

    def body(self) -> str:
        """Write what reaches the tool, and the actions from then on."""
        raise NotImplementedError

    def tool_call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        """Write the lines that send a step, print its reply, and set what the expressions read.

        With `must_end_so`, they also stop unless the call ends as the check says. Otherwise it may also succeed.
        """
        raise NotImplementedError

    def programs(self) -> list[str]:
        """Return what must be installed."""
        raise NotImplementedError

    def script(self) -> Script:
        blocks = [*map(self.action_block, self.early), self.body()]
        required = required_variables(self.references)
        code = "\n\n".join(["\n".join(self._opening_lines(required)), *blocks])
        names = set(_NAME_IN_CODE.findall(code))
        imports = "\n".join(import_lines(names))
        programs = [name for name in self.programs() + command_names(self.plan) if name != PYTHON_PROGRAM]
        packages = {"jmespath": "the package `jmespath`", "to_jsonable_python": "the package `pydantic`"}
        programs += [package for name, package in packages.items() if name in names]
        return self.plan.script("python", needs_note(self.plan, programs, required), f"{imports}\n\n{code}")

    def _opening_lines(self, required: Mapping[str, str]) -> Iterator[str]:
        plan = self.plan
        if "catalog" in required:
            yield 'catalog = os.path.abspath(os.environ["catalog"])'
        if names := [string(name) for name in required if name != "catalog"]:
            yield f'assert all(map(os.environ.get, [{", ".join(names)}])), "Set the variables named above."'
        runs_commands = any(step.run for step in plan.steps)
        if runs_commands or "tmp" in self.references:
            yield _PLAIN_FOLDER
        yield "tmp = tempfile.mkdtemp()"
        yield f"os.chdir({self.code.text(plan.cwd or '${tmp}')})"
        # The values come first, because `${env.HOME}` in one of them means the real home.
        values = {name: self.code.text(value) for name, value in plan.env.items() if value is not None}
        removed = [name for name, value in plan.env.items() if value is None]
        if values and all(map(is_name, values)):
            yield bracketed("os.environ.update(", [f"{name}={code}" for name, code in values.items()], ")")
        elif values:
            yield bracketed("os.environ.update({", [f"{string(name)}: {code}" for name, code in values.items()], "})")
        if plan.runs_the_tool and not plan.uses_real_home:
            starts_programs = runs_commands or self.config.speaks_mcp
            if starts_programs:
                yield _TOOLCHAINS
            homes = [f"os.environ[{string(name)}]" for name in ("HOME", "USERPROFILE", "APPDATA") if name not in values]
            yield f"# {EMPTY_HOME}"
            yield " = ".join([*homes, "tempfile.mkdtemp()"])
            if starts_programs and "HOME" not in plan.env:
                yield f'Path.home().joinpath(".gitconfig").write_text("{GIT_IDENTITY}")'
            removed += [name for name in PATHS_INTO_HOME if name not in plan.env]
        if removed:
            yield bracketed("for name in [", list(map(string, removed)), "]:") + "\n    os.environ.pop(name, None)"

    def tool_import(self, module: str, attributes: str, name: str) -> tuple[list[str], str]:
        """Import an object of the tool's, once its files and environment are there. Also return the code for it."""
        lines = []
        if self.plan.env.get("PYTHONPATH"):
            lines.append('sys.path[:0] = os.environ["PYTHONPATH"].split(os.pathsep)')
        is_taken = attributes in self.code.saved or (attributes != name and is_reserved(attributes))
        if all(map(is_name, [*module.split("."), attributes])) and not is_taken:
            return [*lines, f"from {module} import {attributes}"], attributes
        owner = "module" if attributes else name
        return [*lines, self.code.import_line(module or "builtins", owner)], attribute(owner, attributes)

    def action_block(self, action: Action) -> str:
        step = action.step
        lines = []
        if step.kind:
            lines.append(f"print({string(f'== {action.label}')})")
        for name, text in step.files.items():
            path = f"Path(tmp, {string(name)})"
            if "/" in name:
                lines.append(f"{path}.parent.mkdir(parents=True, exist_ok=True)")
            lines.append(f'{path}.write_text({self.code.text(text)}, "utf-8", newline="")')
        if step.kind:
            lines += self.connection_lines(action)
            lines += self._sending_lines(action)
            lines += self._save_lines(action.saves)
        return "\n".join(lines)

    def connection_lines(self, action: Action) -> list[str]:
        """Write what must be opened before an action can be sent."""
        return []

    def _sending_lines(self, action: Action) -> list[str]:
        step = action.step
        if step.repeat == 1:
            return self._checked_send(action, action.check)
        if action.check == action.check_each:
            return block(f"for _ in range({step.repeat}):", self._checked_send(action, action.check))
        earlier = self._checked_send(action, action.check_each)
        if step.repeat > 2:
            earlier = block(f"for _ in range({step.repeat - 1}):", earlier)
        return [*earlier, *self._checked_send(action, action.check)]

    def _checked_send(self, action: Action, check: Check | None) -> list[str]:
        """Send a step once, with its job and its `until`. With no `check`, the tool may accept it or refuse it."""
        step, job, expressions = action.step, action.job, action.expressions
        outcome = check or action.check
        # Where several replies come, any but the last may differ from it.
        is_last = check is not None and not (job or step.until)
        turn = self._call(step, outcome, expressions, must_end_so=is_last)
        if job:
            asking = self._until(self._call(job.step, outcome, expressions, must_end_so=False), job.step.until)
            preparation, condition = python_expressions.condition(job.when)
            turn += [*preparation, *block(f"if {condition}:", [*self._save_lines(job.saves), *asking])]
        lines = self._until(turn, step.until)
        if check and not is_last and (check.status or check.is_error):
            lines.append("assert refused")
        for expression in check.must_hold if check else ():
            lines.append(f"assert {python_expressions.value(expression)}")
        for expression in check.must_not_hold if check else ():
            preparation, condition = python_expressions.condition(expression)
            lines += [*preparation, f"assert not {condition}"]
        return lines

    def _call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        if step.run is None:
            return self.tool_call(step, check, expressions, must_end_so=must_end_so)
        words = bracketed("[", list(map(self.code.text, variables.split_command(step.run))), "]")
        options = [f"input={self.code.text(step.stdin or '')}", "capture_output=True", 'encoding="utf-8"']
        lines = [bracketed("result = subprocess.run(", [words, *options], ")"), "print(result.stdout + result.stderr)"]
        if must_end_so or not check.status:
            lines.append(f"assert result.returncode == {check.status or 0}")
        else:
            lines.append(f"refused = result.returncode == {check.status}")
        members = {"status": "result.returncode", "stdout": "result.stdout", "stderr": "result.stderr"}
        members["text"] = "result.stdout + result.stderr"
        return lines + python_expressions.reply_lines(expressions, members, json_in="result.stdout")

    def _until(self, lines: list[str], expression: str | None) -> list[str]:
        if expression is None:
            return lines
        preparation, condition = python_expressions.condition(expression)
        turn = [*lines, *preparation, *block(f"if {condition}:", ["break"]), f"time.sleep({PAUSE_SECONDS})"]
        giving_up = block("else:", ['raise SystemExit("Stopped: gave up waiting.")'])
        return block(f"for _ in range({self.plan.attempts}):", turn) + giving_up

    def _save_lines(self, saves: tuple[Saved, ...]) -> Iterator[str]:
        for saved in saves:
            code = python_expressions.value(saved.expression)
            if saved.expression in ("stdout", "stderr", "text"):
                code += r'.rstrip("\r\n")'
            yield f"{saved.name} = {code}"
        if names := [saved.name for saved in saves if not saved.may_be_empty]:
            yield "assert " + " and ".join(f'{name} not in (None, "", [])' for name in names)

    def setting(self, text: str) -> str:
        """Return one of the executor's own keys, and note the variables that it uses."""
        text = for_the_reader(text, self.plan.view)
        self.references += variables.references(text)
        return text

    def python_name(self) -> str:
        """Return the executor's `target` or `app`."""
        name = self.config.python_source or ""
        if "${" in name:
            raise NoScript("the name of the tool's Python module has a variable in it")
        return name


def block(head: str, lines: list[str]) -> list[str]:
    """Write a compound statement."""
    return [head, *map(indented, lines)]


def in_main(code: str) -> str:
    """Put code where it can await."""
    return f"\nasync def main():\n{indented(code)}\n\nasyncio.run(main())"


def indented(code: str) -> str:
    """Indent code by one level."""
    return indent(code, "    ")
