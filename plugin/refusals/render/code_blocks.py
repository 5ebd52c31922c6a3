"""Turns calls, replies and changed files into blocks of code, which pages and Markdown versions both show.

`call_views(view, step_view)` gives every form of one step that a reader can copy, for the switch of a page: HTTP and
curl, Python, MCP, or a shell command. Give it the result of `view.with_run_values`, and one of its steps or jobs.
`call_block` gives the one short form that a Markdown version shows under a label.
`view.secrets.in_call(step)` makes a variable of each hidden credential. `with_run_values` has done that already.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

import msgspec
from msgspec import UNSET, Struct, structs

from refusals.catalog import variables
from refusals.catalog.executor_config import ExecutorConfig
from refusals.model import uploads
from refusals.model.calls import Call, Reply, Step, call_target
from refusals.model.diagnostics import shortened, visible
from refusals.model.keys import as_data, declared_keys
from refusals.model.sending import body_type, parameter_pairs, query_separator
from refusals.render import shell
from refusals.render.curl import curl_command
from refusals.render.python_code import one_line, python_call
from refusals.render.secret_variables import is_private_setting
from refusals.render.steps import StepView
from refusals.util.json_values import parse_json, to_json, to_text
from refusals.util.terminal_text import plain_text
from refusals.util.urls import RequestLine

if TYPE_CHECKING:
    from refusals.render.example_view import ExampleView

_MAX_LINES = 120
_MAX_CHARACTERS = 6000
_MAX_LINES_TO_COMPARE = 2400
_LONGEST_JSON_COMMENT = 60
_PLAIN_SENTENCE = re.compile(r"[\w .,:=/-]*")
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r'[$`"\\]|!(?!=)')

# The heading over a reply, for each outcome.
REPLY_LABELS = {"ok": "Reply", "refused": "Refusal", "broken": "Broken reply"}

# Python 3.13 renamed these four, and a site's bytes should not depend on the interpreter.
_STATUS_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {
    413: "Content Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable",
    422: "Unprocessable Content",
}


class CodeBlock(Struct, frozen=True):
    """A block of code: `text`, followed by `data` as JSON if there is any."""

    language: Literal["text", "json", "http", "graphql", "sh", "python"]
    text: str = ""
    data: Any = UNSET

    @property
    def compact(self) -> str:
        """The whole block as text, with its JSON on one line."""
        if self.data is UNSET:
            return self.text
        return self.text + to_json(self.data)

    def without_spaces(self) -> "CodeBlock":
        """Return the block as text alone, with no optional spaces in its JSON."""
        if self.data is UNSET:
            return self
        return CodeBlock(self.language, self.text + to_json(self.data, separators=(",", ":")))


def indented_json(data: object, indent: int) -> str:
    """Write JSON with each member and each item on a line of its own."""
    try:
        return msgspec.json.format(to_json(data), indent=indent)
    except (UnicodeError, msgspec.DecodeError):
        # msgspec is quicker, but it refuses NaN and half of a surrogate pair.
        return to_json(data, indent=indent)


def readable(text: str) -> str:
    """Prepare a reply or a file for display: drop colours, spell out control characters, and cut a long text."""
    text = plain_text(text).rstrip("\n")
    return visible(shortened(text, _MAX_LINES, _MAX_CHARACTERS))


class CallView(Struct, frozen=True):
    """One form of a call. Its block says how often and as whom to send it, so that a copy gets the documented reply.

    "Shell" and "Call" are the only form of their step, so they stay in view whichever form a reader has chosen.
    """

    name: Literal["HTTP", "GraphQL", "curl", "Python", "MCP", "Shell", "Call"]
    block: CodeBlock
    # The name of the executor whose replies go with it.
    executor: str
    # A sentence in Markdown, which says what the code needs. It may be empty.
    note: str = ""


def call_views(view: "ExampleView", step_view: StepView) -> list[CallView]:
    """Return each form of a step's call, the main one first. A step that only writes files has none."""
    step = step_view.sent
    config = view.config
    if step.kind is None:
        return []
    if step.run is not None:
        return [CallView("Shell", _in_shell(shell.command(step), step, _conditions(view, config, step)), config.name)]
    if step.is_http:
        conditions = list(_conditions(view, config, step))
        if step_view.is_signed:
            conditions.append("This call must be signed.")
        curl = curl_command(step, config.public_url, view.saved, cookies=config.keeps_cookies)
        note = "Set `API_URL` to the server's address." if curl.needs_api_url else ""
        block = _commented(call_block(step), "#", [*conditions, *_repetitions(step)])
        return [
            CallView("GraphQL" if step.graphql else "HTTP", block, config.name),
            CallView("curl", _in_shell(curl.text, step, conditions), config.name, note),
        ]
    configs = [config, *(view.executors[name] for name in view.example.executor if name in view.executors)]
    functions = next((each for each in configs if each.calls_functions), None)
    server = next((each for each in configs if each.speaks_mcp), None)
    views = []
    if server:
        comments = [*_conditions(view, server, step), *_repetitions(step)]
        views.append(CallView("MCP", _commented(_mcp_block(step), "//", comments), server.name))
    if in_python := functions or server:
        python = python_call(step, in_python)
        block = _commented(CodeBlock("python", python.code), "#", _conditions(view, in_python, step))
        views.insert(0 if config.calls_functions else 1, CallView("Python", block, in_python.name, python.note))
    comments = [*_conditions(view, config, step), *_repetitions(step)]
    return views or [CallView("Call", _commented(call_block(step), "#", comments), config.name)]


def _conditions(view: "ExampleView", config: ExecutorConfig, step: Step) -> Iterator[str]:
    """Yield a sentence for each thing that the reply depends on, and that the call itself does not show."""
    if step.role:
        yield f"As {step.role}."
    if not step.is_http and step.run is None:
        for line in _sent_header_lines(step):
            yield f"Connect with the header {line}"
    # An executor that differs from the first of its kind is another role or mode of the same tool.
    usual = next((other for other in view.executors.values() if other.is_like(config)), config)
    for name, value in config.env.items():
        if value == usual.env.get(name):
            continue
        if value is None:
            yield f"The tool runs without {name}."
        elif config.speaks_http or "${" in view.secrets.in_text(value) or is_private_setting(name, value):
            yield f"The tool runs with {name} set."
        else:
            yield f"The tool runs with {name}={value}."


def _repetitions(step: Step) -> Iterator[str]:
    if step.repeat > 1:
        yield f"Send this {step.repeat:,} times. The reply shown is the last."
    yield from _waiting(step)


def _waiting(step: Step) -> Iterator[str]:
    if step.until:
        yield f"Send this again until {step.until} is true."


def _commented(block: CodeBlock, mark: str, sentences: Iterable[str]) -> CodeBlock:
    comments = "".join(f"{mark} {one_line(sentence)}\n" for sentence in sentences)
    return structs.replace(block, text=comments + block.text)


def _in_shell(command: str, step: Step, conditions: Iterable[str]) -> CodeBlock:
    sentences = [*conditions, *_waiting(step)]
    return _commented(CodeBlock("sh", shell.repeated(command, step.repeat)), "#", map(_harmless, sentences))


def _harmless(comment: str) -> str:
    """Quote a comment, as readably as it allows. At its prompt, zsh runs a comment as a command."""
    if _PLAIN_SENTENCE.fullmatch(comment):
        return comment
    if not _ACTIVE_IN_DOUBLE_QUOTES.search(comment):
        return f'"{comment}"'
    return shell.word(comment)


def _mcp_block(call: Call) -> CodeBlock:
    method, params = call.method, call.args
    if call.tool is not None:
        method, params = "tools/call", {"name": call.tool, "arguments": call.args}
    elif call.resource is not None:
        method, params = "resources/read", {"uri": call.resource}
    return CodeBlock("json", "", _as_written({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))


def call_block(call: Call) -> CodeBlock:
    """Show a call of any kind, with its variables left in."""
    if call.run is not None:
        return CodeBlock("sh", shell.command(call))
    if call.graphql is not None:
        return _graphql_block(call)
    if call.request is not None:
        return _request_block(call, RequestLine.parse(call.request))
    if call.resource is not None:
        return _named_block(f"resources/read {call.resource}", call.args)
    name = call.tool or call.method
    if name:
        return _named_block(name, call.args)
    return _generic_block(call)


def _named_block(name: str, arguments: Any) -> CodeBlock:
    if not arguments:
        return CodeBlock("text", _as_written(name))
    return CodeBlock("text", f"{_as_written(name)} ", _as_written(arguments))


def _generic_block(call: Call) -> CodeBlock:
    """Show a kind of step that has no display of its own: its kind, its target, and the keys that go with it."""
    options = {}
    for key in declared_keys(type(call)):
        value = key.value_in(call)
        if call.kind in key.goes_with and value != key.default:
            options[key.name] = as_data(value)
    target = to_text(as_data(call_target(call)))
    return _named_block(f"{call.kind} {target}", options)


def _graphql_block(call: Call) -> CodeBlock:
    """Show the document, with all else that is sent in comments, so that a copy is still GraphQL."""
    implied = ("Content-Type", body_type(call))
    own_headers = structs.replace(call, headers=dict(item for item in call.headers.items() if item != implied))
    head = list(_sent_header_lines(own_headers))
    if call.request or call.query:
        head.insert(0, _request_line(call, RequestLine.parse(call.request or "POST")))
    members = {"variables": call.variables} if call.variables else {}
    if isinstance(call.json, dict):
        members |= call.json
    lines = [_as_written(call.graphql).rstrip()]
    for name, value in _as_written(members).items():
        text = to_json(value)
        if len(text) > _LONGEST_JSON_COMMENT:
            text = indented_json(value, 2)
        lines += [f"# {line}" for line in f"{one_line(name)}: {text}".split("\n")]
    return _commented(CodeBlock("graphql", "\n".join(lines)), "#", head)


def _request_line(call: Call, request: RequestLine) -> str:
    target = _as_written(request.target).replace(" ", "%20")
    query = _encode_parameters(call.query)
    if query:
        target += query_separator(target) + query
    return f"{_as_written(request.method)} {target}"


def _request_block(call: Call, request: RequestLine) -> CodeBlock:
    head = "\n".join([_request_line(call, request), *_sent_header_lines(call)])
    if call.json is not UNSET:
        return CodeBlock("http", f"{head}\n\n", _as_written(call.json))
    body = _encode_parameters(call.form) or _as_written(call.body) or _describe_upload(call)
    if body:
        return CodeBlock("http", f"{head}\n\n{body}")
    return CodeBlock("http", head)


def _sent_header_lines(call: Call) -> Iterator[str]:
    for name, value in call.headers.items():
        if value is not None:
            yield f"{name}: {_as_written(value)}"
    if call.basic_auth:
        yield f"Authorization: Basic base64({_as_written(call.basic_auth)})"


def _describe_upload(call: Call) -> str:
    """Show a multipart body as a line for each part, and a file by its path."""
    if call.body_file is not None:
        return f"[the file {_as_written(call.body_file)}]"
    lines = []
    for field, value in uploads.parts_of(call):
        if isinstance(value, str):
            lines.append(f"{field}={_as_written(value)}")
            continue
        new_name = "" if value.filename is None else f' named "{value.filename}"'
        lines.append(f"{field}=" + _as_written(f"[the file {value.file}{new_name}, {uploads.type_of(value)}]"))
    return "\n".join(lines)


def _as_written(value: Any) -> Any:
    """Leave each variable as it is, and turn the escape `$${` into the `${` that is sent."""
    return variables.fill(value, lambda reference: "${" + reference + "}", typed=False)


def _encode_parameters(parameters: Mapping[str, Any] | None) -> str:
    """Encode a query or a form for a reader. Variables and common punctuation stay readable."""
    encoded = []
    for name, value in parameter_pairs(parameters):
        shown_name = quote(name, safe="[]")
        shown_value = quote(_as_written(value), safe="${}/:,@*")
        encoded.append(f"{shown_name}={shown_value}")
    return "&".join(encoded)


class ReplyBlocks(Struct, frozen=True):
    """A reply as it is shown. Both blocks are None if it has no output."""

    main: CodeBlock | None = None
    # The reply's JSON, where that is something other than its text.
    structured: CodeBlock | None = None


def reply_blocks(reply: Reply) -> ReplyBlocks:
    """Show a reply's headers and text, and then its structured data if that adds anything."""
    head = _header_lines(reply.headers)
    has_json = isinstance(reply.json, dict | list)
    if has_json and (not reply.text or parse_json(reply.text) == reply.json):
        return ReplyBlocks(CodeBlock("text" if head else "json", head, reply.json))
    structured = None
    if has_json and _json_adds_to_text(reply):
        structured = CodeBlock("json", "", reply.json)
    text = head + reply.text
    if not text.strip():
        return ReplyBlocks(main=structured)
    return ReplyBlocks(CodeBlock("text", text), structured)


def _header_lines(headers: dict[str, str]) -> str:
    lines = ""
    for name, value in headers.items():
        # A reader can see that the body is JSON.
        if (name, value) != ("content-type", "application/json"):
            lines += f"{name}: {value}\n"
    if not lines:
        return ""
    return lines + "\n"


def _json_adds_to_text(reply: Reply) -> bool:
    # A command's JSON is only its output, parsed.
    if not reply.json or reply.stdout is not None:
        return False
    # The MCP SDK wraps plain text in this object.
    return bool(reply.json != {"result": reply.text})


def reply_status(reply: Reply) -> str:
    """Write a reply's status, such as "412 Precondition Failed" or "exit 1". Empty if it has none."""
    if reply.status is None:
        if reply.flagged and reply.channel == "tool":
            return "isError"
        if reply.flagged is False and reply.outcome == "refused":
            return "returned as a success"
        return ""
    if reply.channel == "protocol":
        return f"JSON-RPC error {reply.status}"
    if reply.channel == "http":
        return http_status(reply.status) + (", the first events of an open stream" if reply.stays_open else "")
    if reply.stdout is not None or reply.stderr is not None:
        return f"exit {reply.status}"
    return f"status {reply.status}"


def http_status(status: int) -> str:
    """Write an HTTP status with its phrase, if it has one."""
    phrase = _STATUS_PHRASES.get(status, "")
    return f"{status} {phrase}".strip()


class FileDiffLine(Struct, frozen=True):
    """One line of a file's diff. The sign `@` stands for unchanged lines that are left out."""

    sign: Literal["-", "+", " ", "@"]
    text: str = ""


def file_diff(old_text: str, new_text: str) -> list[FileDiffLine]:
    """Return the changed lines with three lines of context. Empty if nothing changed, or the file is too long."""
    from difflib import SequenceMatcher  # Most entries have no diff, and `refusals guide` must start quickly.

    old = _visible_lines(old_text)
    new = _visible_lines(new_text)
    if max(len(old), len(new)) > _MAX_LINES_TO_COMPARE:
        return []
    lines: list[FileDiffLine] = []
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(3):
        if lines:
            lines.append(FileDiffLine("@"))
        for operation, old_start, old_end, new_start, new_end in hunk:
            if operation == "equal":
                lines += [FileDiffLine(" ", text) for text in old[old_start:old_end]]
            else:
                lines += [FileDiffLine("-", text) for text in old[old_start:old_end]]
                lines += [FileDiffLine("+", text) for text in new[new_start:new_end]]
    return lines


def _visible_lines(text: str) -> list[str]:
    return visible(text.replace("\r\n", "\n")).removesuffix("\n").split("\n")
