"""Writes an example of the `python` executor as a Python script, which calls the tool's functions."""

import re

from refusals.model.calls import Step
from refusals.render.example_view import ExampleView
from refusals.render.python_code import bracketed, is_name, is_reserved
from refusals.render.scripts import python_expressions
from refusals.render.scripts.checks import Check
from refusals.render.scripts.plan import (
    NoScript,
    Plan,
    Script,
    make_plan,
)
from refusals.render.scripts.python_script import NOT_REFUSED, ScriptWriter, block, in_main, indented


def target_script(view: ExampleView) -> Script:
    """Write the script of an example of the `python` executor. Raises `NoScript`."""
    return _ToolScriptWriter(make_plan(view, is_reserved)).script()


class _ToolScriptWriter(ScriptWriter):
    """Writes a script that imports the tool, and calls its functions as the verified run had to."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._forms = plan.view.python_forms
        self._every_form = {form for forms in self._forms.values() for form in forms}
        # What stands in `except`, and the statements that import it.
        self._refusals: list[str] = []
        self._imports: list[str] = []
        generated = sorted(form.removeprefix("raises ") for form in self._every_form if form.startswith("raises "))
        for name in self.config.refusal_classes:
            for each in (generated or ["refusals.Refused"]) if name in ("Refused", "refusals.Refused") else [name]:
                self._import_refusal(each)

    def _import_refusal(self, dotted_name: str) -> None:
        module, _, name = dotted_name.rpartition(":" if ":" in dotted_name else ".")
        if not all(map(is_name, filter(None, [*module.split("."), *name.split(".")]))):
            raise NoScript("one of the names in `refuses_with` cannot be imported by a statement")
        if name in self._refusals or "." in name:
            self._imports.append(f"import {module}")
            name = f"{module}.{name}"
        elif module:
            self._imports.append(f"from {module} import {name}")
        self._refusals.append(name)

    def programs(self) -> list[str]:
        return [f"Python that can import `{self.python_name().partition(':')[0]}`"]

    def body(self) -> str:
        module, _, factory = self.python_name().partition(":")
        imports, tools = self.tool_import(module, factory, "tools")
        forms = self._forms.get("", ())
        if factory and "instance" not in forms:
            tools = f"await {tools}()" if "await" in forms else f"{tools}()"
        code = "\n\n".join(map(self.action_block, self.late))
        if "except " in code:
            imports += self._imports
        statement = next((form for form in forms if form.endswith("with")), None)
        if statement:
            code = f"{statement} {tools} as tools:\n{indented(code)}"
        elif tools != "tools":
            code = f"tools = {tools}\n\n{code}"
        if self._every_form & {"await", "async for", "async with"}:
            code = in_main(code)
        return "\n".join([*imports, code])

    def tool_call(self, step: Step, check: Check, expressions: list[str], *, must_end_so: bool) -> list[str]:
        forms = self._forms.get(step.tool or "", ())
        call = bracketed(f"{self.code.tool_function(step)}(", self.code.arguments(step.args), ")")
        if "await" in forms:
            call = f"await {call}"
        if "async for" in forms:
            call = f"[item async for item in {call}]"
        if "for" in forms:
            call = f"list({call})"
        must_raise = must_end_so and check.is_error
        if "object" in forms and expressions and not must_raise:
            call = f"to_jsonable_python({call}, fallback=vars)"
        # A recording may not know that a function is async or a generator. Then `json.dumps` stops the script.
        printing = "print({})" if "object" in forms else "print(json.dumps({}, ensure_ascii=False))"
        members = {"json": "data", "text": "json.dumps(data, ensure_ascii=False)"}
        returned = [printing.format("data"), *python_expressions.reply_lines(expressions, members)]
        if not check.is_error and not check.may_be_error:
            return [f"data = {call}", *returned] if expressions else [printing.format(call)]
        members = {"json": self._refusal_data(expressions), "text": "str(refusal)"}
        refused = ["print(refusal)", *python_expressions.reply_lines(expressions, members)]
        attempt = f"data = {call}"
        if must_raise:
            attempt, returned = f"print({call})", [NOT_REFUSED]
        elif not must_end_so and (step.until or self.config.poll):
            returned.append("refused = False")
            refused.append("refused = True")
        classes = self._refusals[0] if len(self._refusals) == 1 else bracketed("(", self._refusals, ")")
        # Inside `try`, the tool's class of refusal might also catch what stops the script.
        handler = block(f"except {classes} as refusal:", refused)
        return [*block("try:", [attempt]), *handler, *block("else:", returned)]

    def _refusal_data(self, expressions: list[str]) -> str:
        ours = 'refusal.tool_result(structured=True)["structuredContent"]'
        names = dict.fromkeys(re.findall(r"\bjson\.(\w+)", " ".join(expressions)))
        attributes = ", ".join(f'"{name}": getattr(refusal, "{name}", None)' for name in names)
        theirs = f"to_jsonable_python({{{attributes}}}, fallback=vars)"
        if set(self.config.refusal_classes) <= {"Refused", "refusals.Refused"}:
            return ours
        return f'{ours} if hasattr(refusal, "tool_result") else {theirs}'
