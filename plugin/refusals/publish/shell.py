"""Calls as lines for a POSIX shell. A `${variable}` becomes a shell variable that never splits."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from msgspec import UNSET

from refusals.calls import Call
from refusals.catalog import variables
from refusals.json_values import to_text

# Stands for the server's address where the executor has no `public_url`.
ADDRESS = "env.API_URL"

_DEFAULTS = {"tmp": "$PWD", "python": "python3"}
_BARE = re.compile(r"[\w@%+:,./-][\w@%+=:,./-]*", re.ASCII)
_UNSEEN = re.compile("([\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+)")
_RESERVED = re.compile(r"if|then|else|elif|fi|do|done|case|esac|while|until|for|in|time|select|function|\w+=.*")
_ESCAPE_QUOTES = r"""sed 's/[\\"]/\\&/g'"""
_ESCAPE_ALL = "python3 -c 'import json, sys; print(json.dumps(sys.stdin.read())[1:-1])'"


class _Expansion(str):
    """Shell text, already quoted."""


def name_of(reference: str) -> str:
    """The shell variable that stands for a reference."""
    return found[1] if (found := variables.ENV.fullmatch(reference)) else reference.replace("-", "_")


def _expansion(reference: str) -> _Expansion:
    default = _DEFAULTS.get(reference)
    if (found := variables.ENV.fullmatch(reference)) and found[2]:
        default = re.sub(r'[\\$`"]', r"\\\g<0>", found[2]).replace("'", '"\\\'"')
    return _Expansion(f'"${{{name_of(reference)}{f":-{default}" if default else ""}}}"')


def _pieces(text: str, literal: Callable[[str], str] = str) -> Iterator[str]:
    position = 0
    for found in variables.VARIABLE.finditer(text):
        yield literal(text[position : found.start()])
        yield literal("${") if found[1] is None else _expansion(found[1])
        position = found.end()
    yield literal(text[position:])


def _quoted(text: str) -> str:
    if not text or _BARE.fullmatch(text):
        return text
    if len(parts := _UNSEEN.split(text)) > 1:
        return "".join(_printed(part) if odd % 2 else _quoted(part) for odd, part in enumerate(parts))
    if "'" in text and not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return "'" + text.replace("'", "'\\''") + "'"


def _printed(text: str) -> str:
    """A page cannot hold control characters, so the shell makes them."""
    octal = "".join(f"\\{byte:03o}" for byte in text.encode(errors="surrogatepass"))
    return f"\"$(printf '{octal}')\""


def _word(*pieces: str) -> str:
    runs = [""]
    for piece in pieces:
        if isinstance(piece, _Expansion):
            runs += [piece, ""]
        else:
            runs[-1] += piece
    if len(runs) > 1 and not any(re.search(r'["$`\\!]', run) or _UNSEEN.search(run) for run in runs[::2]):
        return '"' + "".join(run[1:-1] if odd % 2 else run for odd, run in enumerate(runs)) + '"'
    return "".join(run if odd % 2 else _quoted(run) for odd, run in enumerate(runs)) or "''"


def command(call: Call) -> str:
    """A `run` step, with its standard input."""
    words = [_word(*_pieces(word)) for word in variables.words(call.run or ())]
    if _RESERVED.fullmatch(words[0]) and _BARE.fullmatch(words[0]):
        words[0] = f"'{words[0]}'"
    line = " ".join(words)
    if call.stdin is None:
        return line
    if call.stdin.endswith("\n") and "EOF" not in call.stdin.split("\n") and not _UNSEEN.search(call.stdin):
        return f"{line} <<'EOF'\n{call.stdin}EOF"
    return f"printf %s {_word(call.stdin)} | {line}"


def pairs(parameters: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    """A query's or form's names and values, with lists spread and nulls left out."""
    spread = (
        (name, value if isinstance(value, tuple | list) else [value]) for name, value in (parameters or {}).items()
    )
    return [(name, value) for name, values in spread for value in values if value is not None]


def curl(call: Call, address: str | None, saved: Mapping[str, Any]) -> str:
    """A `request` step. `saved` tells which variables hold text and which hold other JSON."""
    method, _, path = (call.request or "").strip().partition(" ")
    path = path.strip()
    if path.startswith("/") or not re.match("https?://", variables.fill(path, lambda name: to_text(saved.get(name)))):
        path = (address or f"${{{ADDRESS}}}").rstrip("/") + path
    url = list(_pieces(path, lambda text: quote(text, safe="%/:?#[]@!$&'()*+,;=")))
    query, options = pairs(call.query), []
    if any(variables.references([value for _, value in query])):
        options += [f"--url-query {_word(quote_plus(name), '=', *_pieces(value))}" for name, value in query]
    elif query:
        encoded = (f"{quote_plus(name)}={quote_plus(''.join(_pieces(value)))}" for name, value in query)
        url.append(("&" if "?" in path else "?") + "&".join(encoded))
    headers = {name: value for name, value in call.headers.items() if value is not None}
    options += [f"-H {_word(name, ': ' if value else ';', *_pieces(value))}" for name, value in headers.items()]
    typed = any(name.lower() == "content-type" for name in headers)
    if call.json is not UNSET:
        options += [] if typed else ["-H 'Content-Type: application/json'"]
        options.append(f"--data-raw {_word(*_json(call.json, saved))}")
    elif call.body is not None:
        # Otherwise curl would call it a form.
        options += [] if typed else ["-H Content-Type:"]
        options.append(f"--data-raw {_word(*_pieces(call.body))}")
    options += [f"--data-urlencode {_word(quote_plus(name), '=', *_pieces(value))}" for name, value in pairs(call.form)]
    verb = ["-X", _word(*_pieces(method))]
    if not any(option.startswith("--data") for option in options):
        verb = {"GET": [], "HEAD": ["--head"]}.get(method, verb)
    return " \\\n  ".join([" ".join(["curl -i", *(["-g"] if "[" in path else []), *verb, _word(*url)]), *options])


def _json(value: Any, saved: Mapping[str, Any]) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        keyed = isinstance(value, dict)
        yield "{" if keyed else "["
        for index, item in enumerate(value):
            yield (", " if index else "") + (json.dumps(item, ensure_ascii=False) + ": " if keyed else "")
            yield from _json(value[item] if keyed else item, saved)
        yield "}" if keyed else "]"
    elif not isinstance(value, str):
        yield json.dumps(value)
    elif (alone := variables.VARIABLE.fullmatch(value)) and alone[1] and not _is_text(alone[1], saved):
        yield _expansion(alone[1])
    else:
        references = variables.references(value)
        yield '"'
        for piece in _pieces(value, lambda text: json.dumps(text, ensure_ascii=False)[1:-1]):
            yield _in_string(piece, saved.get(next(references), "")) if isinstance(piece, _Expansion) else piece
        yield '"'


def _is_text(reference: str, saved: Mapping[str, Any]) -> bool:
    return reference not in ("port", "port2") and isinstance(saved.get(reference, ""), str)


def _in_string(expansion: _Expansion, value: Any) -> _Expansion:
    """A value such as an ETag holds quotes, which would end the JSON string."""
    text = to_text(value)
    if not re.search(r'["\\\x00-\x1f]', text):
        return expansion
    escape = _ESCAPE_ALL if re.search(r"[\x00-\x1f]", text) else _ESCAPE_QUOTES
    return _Expansion(f'"$(printf %s {expansion} | {escape})"')
