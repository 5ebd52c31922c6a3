"""Writes a request as a curl command. It takes the result of `sending.as_sent`, which has all the headers."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus, urlencode

from msgspec import UNSET, Struct

from refusals.catalog import variables
from refusals.model import uploads
from refusals.model.calls import Call, Upload
from refusals.model.sending import as_request, has_header, parameter_pairs, query_separator
from refusals.render import shell
from refusals.render.rewriting import lone_reference
from refusals.render.shell import Expansion, WordPart
from refusals.util.json_values import to_json, to_text
from refusals.util.urls import KEPT_IN_A_VALUE, RequestLine, has_dot_segment

# Stands for the server's address where the executor has no `public_url`.
ADDRESS = "env.API_URL"

# curl adds these by itself, so leaving one out takes an option.
_CLIENT_HEADERS = ("accept", "content-type", "user-agent")
_PLAIN_FORM_WORD = re.compile(r"[\w./-]+")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
# Commands that escape their input for the inside of a JSON string.
_ESCAPE_QUOTES = r"""sed 's/[\\"]/\\&/g'"""
_ESCAPE_EVERYTHING = "python3 -c 'import json, sys; print(json.dumps(sys.stdin.read())[1:-1])'"
# A jq filter that does what `urls.percent_encoded` does.
ENCODE_FILTER = f'gsub("(?<sign>[^A-Za-z0-9{KEPT_IN_A_VALUE}])"; .sign | @uri)'


class CurlCommand(Struct, frozen=True):
    """A command to copy. With `needs_api_url`, the reader must first set `API_URL` to the server's address."""

    # Its start, and then each option with its value.
    groups: list[str]
    needs_api_url: bool

    @property
    def text(self) -> str:
        """The command, with an option on each line."""
        return " \\\n  ".join(self.groups)


class _Variables(Struct, frozen=True):
    """The arguments of `curl_arguments` that say how a variable is written in a URL or a JSON body."""

    saved: Mapping[str, Any]
    in_script: bool


def curl_command(call: Call, public_url: str | None, saved: Mapping[str, Any], *, cookies: bool = False) -> CurlCommand:
    """Write a `request` step for curl.

    `saved` tells which variables hold text and which hold other JSON. `cookies` is the executor's key of that name.
    """
    arguments = curl_arguments(call, public_url, saved, cookies=cookies)
    start, *options = arguments.groups
    return CurlCommand([f"curl -i {start}", *options], arguments.needs_api_url)


def curl_arguments(
    call: Call, public_url: str | None, saved: Mapping[str, Any], *, cookies: bool, in_script: bool = False
) -> CurlCommand:
    """Write the arguments that describe the request.

    With `in_script`, the values in `saved` may change, so each text is escaped when the command runs.
    """
    call = as_request(call)
    request = RequestLine.parse(call.request or "")
    known = _Variables(saved, in_script)
    root = _root(request, public_url, saved)
    url = root + request.target
    start, rest = variables.split_request(f"{request.method} {request.target}")
    url_parts = shell.split_variables(root + RequestLine.parse(start).target, _encode_url)
    url_parts += _path_and_query_parts(rest, known)
    query = parameter_pairs(call.query)
    options = []
    if any(variables.references([value for _, value in query])):
        # Only curl can encode a value that is not known until the command runs.
        options += _parameter_options("--url-query", query)
    elif query:
        # With no variables, filling only turns the escape `$${` into `${`.
        url_parts.append(query_separator(url) + urlencode(variables.fill(query, str)))
    body_options = _body_options(call, known)
    if cookies:
        options += _jar_options(call)
    if call.basic_auth:
        options.append(f"-u {shell.word(*shell.split_variables(call.basic_auth))}")
    options += _header_options(call)
    options += body_options

    words = []
    # Otherwise curl reads brackets and braces as a set of URLs. A variable that starts the target may hold some too.
    if re.search(r"[\[\]]", url) or "${" in start:
        words.append("-g")
    if has_dot_segment(url):
        words.append("--path-as-is")
    words += _method_options(request.method, has_body=bool(body_options))
    words.append(shell.word(*url_parts))
    expansions = map(shell.expansion, [*variables.references(url), *variables.in_call(call)])
    return CurlCommand([" ".join(words), *options], needs_api_url=shell.expansion(ADDRESS) in expansions)


def _root(request: RequestLine, public_url: str | None, saved: Mapping[str, Any]) -> str:
    """Return what goes before the target: the server's address, unless the target is or holds a whole URL."""
    filled = variables.fill(request.target, lambda name: to_text(saved.get(name, "/")), typed=False)
    if RequestLine(request.method, filled).is_absolute:
        return ""
    address = public_url or "${" + ADDRESS + "}"
    if not request.target:
        return address
    if filled.startswith("/"):
        return address.rstrip("/")
    return address.rstrip("/") + "/"


def _path_and_query_parts(text: str, known: _Variables) -> Iterator[WordPart]:
    """Percent-encode each variable when the command runs, because its value is not known before."""
    # The expansions come in the same order as these references.
    references = variables.references(text)
    for part in shell.split_variables(text, _encode_url):
        if not isinstance(part, Expansion) or not _may_need_encoding(next(references), known.saved):
            yield part
        else:
            # An empty value could turn `DELETE /projects/${id}` into another call.
            yield Expansion(f"""$(jq -nr --arg text "{part.code}" '$text | {ENCODE_FILTER}' || echo needs-jq)""")


def _may_need_encoding(reference: str, saved: Mapping[str, Any]) -> bool:
    if reference in saved:
        return not isinstance(saved[reference], int)
    return reference.startswith("env.")


def _encode_url(text: str) -> str:
    return quote(text, safe="%/:?#[]@!$&'()*+,;=")


def _method_options(method: str, *, has_body: bool) -> list[str]:
    if method == "GET" and not has_body:
        return []
    if method == "HEAD" and not has_body:
        return ["--head"]
    return ["-X", shell.word(*shell.split_variables(method))]


def _parameter_options(flag: str, parameters: list[tuple[str, str]]) -> list[str]:
    """Write parameters for `--url-query` or `--data-urlencode`. curl encodes the value, so we encode the name."""
    options = []
    for name, value in parameters:
        argument = shell.word(quote_plus(name), "=", *shell.split_variables(value))
        options.append(f"{flag} {argument}")
    return options


def _jar_options(call: Call) -> list[str]:
    """Read and write the jar of the call's role. As in the executor, a call with a Cookie header does neither."""
    if has_header(call, "Cookie"):
        return []
    jar = "cookies.txt"
    if call.role is not None:
        jar = f"cookies-{quote(call.role, safe='')}.txt"
    return [f"-b {shell.word(jar)} -c {shell.word(jar)}"]


def _header_options(call: Call) -> list[str]:
    options = []
    for name, value in call.headers.items():
        if value is None:
            if name.lower() in _CLIENT_HEADERS:
                options.append(f"-H {shell.word(name + ':')}")
            continue
        if name.lower() == "content-type" and call.multipart and value == uploads.MULTIPART_TYPE:
            # curl sends this by itself.
            continue
        # To curl, `Name;` is an empty header, and `Name:` removes one.
        separator = ": " if value else ";"
        options.append(f"-H {shell.word(name, separator, *shell.split_variables(value))}")
    if call.body is not None and not has_header(call, "Content-Type"):
        # Otherwise curl would call it a form.
        options.append("-H Content-Type:")
    return options


def _body_options(call: Call, known: _Variables) -> list[str]:
    if call.json is not UNSET:
        return [f"--data-raw {shell.word(*_json_parts(call.json, known))}"]
    if call.body is not None:
        return [f"--data-raw {shell.word(*shell.split_variables(call.body))}"]
    if call.body_file is not None:
        return [f"--data-binary {shell.word('@', *shell.split_variables(_as_path(call.body_file)))}"]
    if call.multipart is not None:
        return [_part_option(field, value) for field, value in uploads.parts_of(call)]
    return _parameter_options("--data-urlencode", parameter_pairs(call.form))


def _part_option(field: str, value: str | Upload) -> str:
    if isinstance(value, str):
        # With -F, curl would read a leading @ or < as the name of a file.
        return f"--form-string {shell.word(field, '=', *shell.split_variables(value))}"
    parts: list[WordPart] = [field, "=@", *_form_word(_as_path(value.file))]
    if value.filename is not None:
        parts += [";filename=", *_form_word(value.filename)]
    parts += [";type=", *shell.split_variables(uploads.type_of(value))]
    return f"-F {shell.word(*parts)}"


def _form_word(text: str) -> list[WordPart]:
    """Quote a path or a name for curl's -F, where commas and semicolons have a meaning."""
    if _PLAIN_FORM_WORD.fullmatch(text):
        return [text]
    return ['"', *shell.split_variables(text, _escape_form_word), '"']


def _escape_form_word(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _as_path(path: str) -> str:
    """To curl, `-` is the standard input."""
    return "./-" if path == "-" else path


def _json_parts(value: Any, known: _Variables) -> Iterator[WordPart]:
    """Yield a value as JSON on one line, with an expansion in the place of each variable."""
    if isinstance(value, dict):
        yield "{"
        for position, (name, item) in enumerate(value.items()):
            if position:
                yield ", "
            yield f"{to_json(name)}: "
            yield from _json_parts(item, known)
        yield "}"
    elif isinstance(value, list | tuple):
        yield "["
        for position, item in enumerate(value):
            if position:
                yield ", "
            yield from _json_parts(item, known)
        yield "]"
    elif isinstance(value, str):
        yield from _json_string_parts(value, known)
    else:
        yield to_json(value)


def _json_string_parts(text: str, known: _Variables) -> Iterator[WordPart]:
    # A variable that is alone in a value keeps its JSON type, so a number gets no quotes.
    alone = lone_reference(text)
    if alone and not _holds_text(alone, known.saved):
        yield shell.expansion(alone)
        return
    # The expansions come in the same order as these references.
    references = variables.references(text)
    yield '"'
    for part in shell.split_variables(text, _escape_for_json):
        if not isinstance(part, Expansion):
            yield part
            continue
        value = known.saved.get(next(references), "")
        if known.in_script and type(value) is not int:
            yield Expansion(f"""$(jq -nr --arg text "{part.code}" '$text | tojson | .[1:-1]')""")
        else:
            yield _escape_when_run(part, to_text(value))
    yield '"'


def _holds_text(reference: str, saved: Mapping[str, Any]) -> bool:
    if variables.is_port(reference) and reference not in saved:
        return False
    return isinstance(saved.get(reference, ""), str)


def _escape_for_json(text: str) -> str:
    return to_json(text)[1:-1]


def _escape_when_run(expansion: Expansion, saved_value: str) -> Expansion:
    """Escape a variable's value for a JSON string when the command runs, as an ETag's quotes need.

    The value of the verified run decides which escaping is needed.
    """
    if _CONTROL_CHARACTER.search(saved_value):
        escape = _ESCAPE_EVERYTHING
    elif '"' in saved_value or "\\" in saved_value:
        escape = _ESCAPE_QUOTES
    else:
        return expansion
    return Expansion(f'$(printf %s "{expansion.code}" | {escape})')
