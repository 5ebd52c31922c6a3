"""Keeps secrets, and what differs from run to run, out of all that is published, stored or printed."""

import base64
import contextlib
import html
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import unquote

from msgspec import Struct, structs

from refusals.calls import Call, Reply
from refusals.catalog import variables
from refusals.catalog.model import CatalogModel, Entry, ExecutorConfig
from refusals.diagnostics import Finding, Location
from refusals.json_values import parse_json, to_text

T = TypeVar("T", bound=Struct)

HIDDEN = "[redacted]"
_SHORTEST_ENV = 8
_CREDENTIALS = ("authorization", "proxy-authorization")
_COOKIES = ("cookie", "set-cookie")
_EXAMPLE_PARTS = ("files", "setup", "before", "readback", "after", "calls")


class Redactor:
    """Learns what to hide as a run goes on, and is applied at the end."""

    def __init__(self, public: str = "") -> None:
        self.public = public
        self.replacements: dict[str, str] = {}
        # The secrets that have characters which an encoder may escape.
        self.escapable: dict[str, str] = {}
        self.ports: dict[str, str] = {}
        self.rules: Mapping[str, str] = {}

    def copy(self, rules: Mapping[str, str]) -> "Redactor":
        other = Redactor(self.public)
        other.replacements, other.ports, other.rules = dict(self.replacements), dict(self.ports), rules
        other.escapable = dict(self.escapable)
        return other

    def rename(self, text: str, name: str) -> None:
        """For what is no secret, and only differs between machines."""
        self.replacements[text] = name

    def hide(self, value: Any, name: str = HIDDEN) -> None:
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                self.hide(item, name)
        elif value is not None and not isinstance(value, bool) and (text := to_text(value).strip()):
            # A log or a message may keep only some lines of a key.
            lines = [line for line in map(str.strip, text.split("\n")) if len(line) >= _SHORTEST_ENV]
            for form in (*_in_base64(text), text, *lines):
                self.replacements.setdefault(form, name)
                if not (form.isalnum() and form.isascii()):
                    self.escapable.setdefault(form, name)

    def hide_login(self, text: object) -> None:
        """A user and password in a URL are sent as an Authorization header."""
        if isinstance(text, str) and (found := re.search(r"://([^/@\s]+)@", text)) and "${" not in found[1]:
            pair = unquote(found[1]) + ("" if ":" in found[1] else ":")
            self.hide_headers({"authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"})

    def hide_env(self, reference: str, value: str) -> None:
        # The site's own address often comes from the environment too, and is public by definition.
        if len(value) >= _SHORTEST_ENV and value.rstrip("/") != self.public.rstrip("/"):
            self.hide(value, f"${{{reference.partition(':-')[0]}}}")

    def hide_headers(self, headers: Mapping[str, str | None]) -> None:
        for name, value in headers.items():
            if value and name.lower() in (*_CREDENTIALS, *_COOKIES):
                for whole, lead, secret in _credentials(name.lower(), value):
                    self._hide_credential(whole, lead, secret)

    def _hide_credential(self, whole: str, lead: str, secret: str) -> None:
        # A short plain word or number, such as a theme, would blank out ordinary text: it is hidden with its lead only.
        if len(secret) >= _SHORTEST_ENV or (len(secret) >= 4 and not secret.isalpha() and not secret.isdigit()):
            self.hide(secret)
            self.hide(unquote(secret))
        elif secret and lead:
            self.hide(whole, lead + HIDDEN)

    def text(self, text: str, rules: Mapping[str, str] | None = None) -> str:
        present = {needle: name for needle, name in self.replacements.items() if needle in text}
        for secret, name in self.escapable.items():
            if max(re.findall(r"[A-Za-z0-9]*", secret), key=len) in text:
                present = dict.fromkeys(_escaped(secret).findall(text), name) | present
        if present:
            # Longest first and in one pass, so that no piece of a longer secret is left and no name is read again.
            pieces = [text]
            for needle in sorted(present, key=len, reverse=True):
                pieces = _cut(pieces, needle, present[needle])
            text = "".join(pieces)
        for port, name in self.ports.items():
            if port in text:
                text = re.sub(rf"(?<![\w.]){port}(?!\w)", name, text)
        for pattern, replacement in (self.rules if rules is None else rules).items():
            text = re.sub(pattern, replacement, text)
        return text

    def data(self, value: Any, rules: Mapping[str, str] | None = None) -> Any:
        if isinstance(value, str):
            return self.text(value, rules)
        if isinstance(value, dict):
            return {self.text(key, rules): self.data(item, rules) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item, rules) for item in value]
        if value is None or isinstance(value, bool):
            return value
        redacted = self.text(str(value), rules)
        return value if redacted == str(value) else redacted

    def reply(self, reply: Reply) -> Reply:
        text, data = self._body(reply.text if reply.stdout is None else reply.stdout, reply.json)
        stderr = reply.stderr and self.text(reply.stderr)
        return structs.replace(
            reply,
            text=text if reply.stdout is None else text + (stderr or ""),
            json=data,
            stdout=None if reply.stdout is None else text,
            stderr=stderr,
            headers={name: self.text(value) for name, value in reply.headers.items()},
            reason=reply.reason and self.text(reply.reason),
        )

    def _body(self, text: str, data: Any) -> tuple[str, Any]:
        """Where the text is the JSON, a rule may match either form, and both must lose what it matched."""
        redacted = self.text(text)
        if data is None:
            return redacted, None
        walked = self.data(data)
        if (redacted == text and walked == data) or parse_json(text) != data:
            return redacted, walked
        if (reparsed := parse_json(redacted)) is not None:
            walked = self.data(reparsed, {rule: to for rule, to in self.rules.items() if not re.search(rule, text)})
        return (redacted if walked == reparsed else json.dumps(walked, ensure_ascii=False)), walked

    def finding(self, finding: Finding) -> Finding:
        return structs.replace(
            finding,
            message=self.text(finding.message),
            fix=self.text(finding.fix, {}),
            excerpt=self.text(_without_defaults(finding.excerpt), {}),
            details=tuple((label, self.text(text)) for label, text in finding.details),
        )


def _cut(pieces: list[str], needle: str, name: str) -> list[str]:
    """Even pieces are original text, and odd ones are names already put in."""
    out: list[str] = []
    for index, piece in enumerate(pieces):
        if index % 2:
            out.append(piece)
        else:
            out += [item for part in piece.split(needle) for item in (part, name)][:-1]
    return out


def _in_base64(text: str) -> list[str]:
    """A secret encoded alone, or at any offset inside something longer."""
    raw = text.encode("utf-8", "backslashreplace")
    encoded = [base64.b64encode(raw).decode()]
    for offset, skipped in ((0, 0), (1, 2), (2, 3)):
        # Only the characters that do not depend on the neighbouring bytes.
        core = base64.b64encode(bytes(offset) + raw).decode()[skipped : (offset + len(raw)) * 8 // 6]
        encoded += [core] if len(core) >= 6 else []
    return [*encoded, *(form.replace("+", "-").replace("/", "_") for form in encoded)]


@lru_cache(maxsize=1024)
def _escaped(secret: str) -> re.Pattern[str]:
    """Encoders differ in which characters they escape and how, so each character may take any of its forms."""

    def spellings(found: re.Match[str]) -> str:
        character, number = found[0], ord(found[0])
        percent = "".join(f"%{byte:02x}" for byte in character.encode("utf-8", "surrogatepass"))
        escapes = {json.dumps(character)[1:-1], ascii(character)[1:-1], f"\\u{number:04x}", f"\\{character}"}
        escapes |= {f"\\{escape}" for escape in escapes} | {percent, percent.replace("%", "%25")}
        escapes |= {f"&#{number};", f"&#0{number};", f"&#x{number:x};", html.escape(character)}
        escapes |= {" ": {"+"}, "'": {"&apos;", "'\"'\"'"}}.get(character, set())
        return f"(?i:{'|'.join(map(re.escape, sorted({*escapes, character}, key=len, reverse=True)))})"

    return re.compile(re.sub("[^A-Za-z0-9]", spellings, secret))


def _credentials(header: str, value: str) -> Iterator[tuple[str, str, str]]:
    """Each credential in a header: as a whole, the part that may be shown, and the secret part."""
    if header in _COOKIES:
        pairs = value.split(";") if header == "cookie" else [line.partition(";")[0] for line in value.split("\n")]
        for pair in map(str.strip, pairs):
            name, equals, secret = pair.partition("=")
            yield (pair, name + equals, secret.strip('"')) if equals else (pair, "", pair)
        return
    scheme, space, secret = value.strip().partition(" ")
    yield (value.strip(), scheme + space, secret.strip()) if space else (scheme, "", scheme)
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            pair = base64.b64decode(secret.strip(), validate=True).decode()
            yield pair, pair.partition(":")[0] + ":", pair.partition(":")[2]


def _without_defaults(text: str) -> str:
    def bare(found: re.Match[str]) -> str:
        env = variables.ENV.fullmatch(found[1] or "")
        return f"${{env.{env[1]}}}" if env and len(env[2] or "") >= _SHORTEST_ENV else found[0]

    return variables.VARIABLE.sub(bare, text) if ":-" in text else text


def for_catalog(catalog: CatalogModel, environ: Mapping[str, str] = os.environ) -> Redactor:
    """A redactor that knows the secrets which can be told without running anything."""
    redactor = Redactor(catalog.settings.base_url or "")
    configs = catalog.settings.executors.values()
    entries = (*catalog.entries.values(), *catalog.faulty)
    steps = [step for config in configs for step in config.steps]
    steps += [step for entry in entries for example in entry.examples for step in example.steps]
    used = {reference for step in steps for reference in variables.in_step(step)}
    for config in configs:
        redactor.hide_login(config.own.get("url"))
        used.update(variables.references((config.own, config.env, config.start, config.cwd, config.ready_path)))
        for name in (name.removeprefix("env.") for name in config.secrets):
            for value in (environ.get(name), config.env.get(name)):
                if value and "${" not in value:
                    redactor.hide(value, f"${{env.{name}}}")
    for reference in sorted(used):
        with contextlib.suppress(variables.Unset):
            redactor.hide_env(reference, variables.from_env(reference, environ))
    for headers in (*(step.headers for step in steps), *(config.own.get("headers") for config in configs)):
        if isinstance(headers, dict):
            redactor.hide_headers(
                {name: text for name, text in headers.items() if isinstance(text, str) and "${" not in text}
            )
    for step in steps:
        redactor.hide_login(step.request)
        if step.run:
            redactor.hide_headers({name: text for name, text in command_headers(step).items() if "${" not in text})
    return redactor


def command_headers(call: Call) -> dict[str, str]:
    """The headers that a command such as curl is given."""
    text = call.run if isinstance(call.run, str) else "\n".join(call.run or ())
    return dict(re.findall(r"(?i)\b(authorization|cookie): *([^'\"\n]+)", text))


def for_display(catalog: CatalogModel) -> CatalogModel:
    """The catalog with no secret written in the steps and files of its examples and executors."""
    redactor = for_catalog(catalog)

    def shown(value: Any) -> Any:
        if isinstance(value, str):
            return redactor.text(_without_defaults(value))
        if isinstance(value, Struct) and not isinstance(value, Location):
            return structs.replace(value, **{name: shown(getattr(value, name)) for name in value.__struct_fields__})
        if isinstance(value, dict):
            return {key: shown(item) for key, item in value.items()}
        return type(value)(map(shown, value)) if isinstance(value, list | tuple) else value

    def entry_shown(entry: Entry) -> Entry:
        if not redactor.replacements and ":-" not in entry.where.text:
            return entry
        return structs.replace(
            entry, examples=tuple(parts_shown(example, _EXAMPLE_PARTS) for example in entry.examples)
        )

    def parts_shown(holder: T, names: Iterable[str]) -> T:
        return structs.replace(holder, **{name: shown(getattr(holder, name)) for name in names})

    executors: dict[str, ExecutorConfig] = {
        name: parts_shown(config, ("files", "setup", "readback", "reset", "own"))
        for name, config in catalog.settings.executors.items()
    }
    entries = {id: entry_shown(entry) for id, entry in catalog.entries.items()}
    return structs.replace(catalog, entries=entries, settings=structs.replace(catalog.settings, executors=executors))
