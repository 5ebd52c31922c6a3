"""Replaces secrets, and values that differ from machine to machine, in text, data, replies and findings."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from msgspec import structs

from refusals.calls import Reply, command_text
from refusals.catalog import variables
from refusals.diagnostics import Finding
from refusals.json_values import children, parse_json, to_json, to_text
from refusals.redaction import credentials, encodings

HIDDEN = "[redacted]"
# A shorter value, such as `dev` or `3`, would also be found in ordinary text.
_SHORTEST_SECRET = 8
_SHORTEST_MIXED_SECRET = 4


class Redactor:
    """Collects what must not be shown, and replaces it.

    The `hide` methods and `rename` add to what it knows. `text`, `data`, `reply` and `finding` return a redacted copy.
    `public_url` is the site's own address, which is never a secret.
    """

    def __init__(self, public_url: str = "") -> None:
        # Text to look for, and what to show in its place.
        self.replacements: dict[str, str] = {}
        # A port's number, and its variable. These are replaced only as whole numbers.
        self.ports: dict[str, str] = {}
        # The executor's `redact`: regex to replacement.
        self.rules: Mapping[str, str] = {}
        self._public_url = public_url
        # The secrets among `replacements` that may also appear escaped.
        self._escapable: dict[str, str] = {}

    def copy(self, rules: Mapping[str, str]) -> "Redactor":
        """Return a redactor that knows the same, and applies an executor's `redact` rules too."""
        other = Redactor(self._public_url)
        other.replacements = dict(self.replacements)
        other.ports = dict(self.ports)
        other.rules = rules
        other._escapable = dict(self._escapable)
        return other

    def rename(self, text: str, name: str) -> None:
        """Show `name` in place of a text that is no secret but differs between machines, such as a path."""
        self.replacements[text] = name

    def hide(self, value: Any, name: str = HIDDEN) -> None:
        """Show `name` in place of a secret, in all its encodings. In JSON data, each text and number is a secret."""
        if isinstance(value, dict | list):
            for item in children(value):
                self.hide(item, name)
            return
        if value is None or isinstance(value, bool):
            return
        secret = to_text(value).strip()
        if not secret:
            return
        # A log or a message may keep only some lines of a key.
        lines = [line.strip() for line in secret.split("\n") if len(line.strip()) >= _SHORTEST_SECRET]
        for form in (*encodings.base64_forms(secret), secret, *lines):
            self.replacements.setdefault(form, name)
            if encodings.can_be_escaped(form):
                self._escapable.setdefault(form, name)

    def hide_env(self, reference: str, value: str) -> None:
        """Hide the value of a variable such as `env.TOKEN:-default`, unless it is short or the site's address."""
        if len(value) >= _SHORTEST_SECRET and value.rstrip("/") != self._public_url.rstrip("/"):
            without_default = reference.partition(":-")[0]
            self.hide(value, f"${{{without_default}}}")

    def hide_login(self, text: object) -> None:
        """Hide the `user:password@` of a URL, if `text` has one."""
        if isinstance(text, str):
            for credential in credentials.in_url(text):
                self._hide_credential(credential)

    def hide_headers(self, headers: Mapping[str, str | None]) -> None:
        """Hide the credentials among the headers of a request or a reply."""
        for name, value in headers.items():
            if value:
                for credential in credentials.in_header(name, value):
                    self._hide_credential(credential)

    def _hide_credential(self, credential: credentials.Credential) -> None:
        if _is_distinctive(credential.secret):
            self.hide(credential.secret)
            self.hide(unquote(credential.secret))
        elif credential.secret and credential.prefix:
            # Alone, a short plain word such as a cookie's `dark` would blank out ordinary text.
            self.hide(credential.whole, credential.prefix + HIDDEN)

    def text(self, text: str, rules: Mapping[str, str] | None = None) -> str:
        """Redact text. `rules` replace the executor's `redact` rules for this call."""
        present = {known: name for known, name in self.replacements.items() if known in text}
        for secret, name in self._escapable.items():
            for escaped in encodings.find_escaped(secret, text):
                present.setdefault(escaped, name)
        if present:
            text = _replace_all(text, present)
        for port, name in self.ports.items():
            if port in text:
                text = re.sub(rf"(?<![\w.]){port}(?!\w)", name, text)
        if rules is None:
            rules = self.rules
        for pattern, replacement in rules.items():
            text = re.sub(pattern, replacement, text)
        return text

    def data(self, value: Any, rules: Mapping[str, str] | None = None) -> Any:
        """Redact JSON data, including the names of members. A number that is redacted becomes text."""
        if isinstance(value, str):
            return self.text(value, rules)
        if isinstance(value, dict):
            return {self.text(name, rules): self.data(item, rules) for name, item in value.items()}
        if isinstance(value, list):
            return [self.data(item, rules) for item in value]
        if value is None or isinstance(value, bool):
            return value
        redacted = self.text(str(value), rules)
        return value if redacted == str(value) else redacted

    def reply(self, reply: Reply) -> Reply:
        """Redact every part of a reply."""
        headers = {name: self.text(value) for name, value in reply.headers.items()}
        stderr = reply.stderr and self.text(reply.stderr)
        reply = structs.replace(reply, headers=headers, stderr=stderr, reason=reply.reason and self.text(reply.reason))
        if reply.stdout is None:
            text, data = self._text_and_json(reply.text, reply.json)
            return structs.replace(reply, text=text, json=data)
        stdout, data = self._text_and_json(reply.stdout, reply.json)
        return structs.replace(reply, text=command_text(stdout, stderr or ""), json=data, stdout=stdout)

    def _text_and_json(self, text: str, data: Any) -> tuple[str, Any]:
        """Where the text is the JSON, a rule may match only one of the two. Both must lose what it matched."""
        redacted_text = self.text(text)
        if data is None:
            return redacted_text, None
        redacted_data = self.data(data)
        is_unchanged = redacted_text == text and redacted_data == data
        if is_unchanged or parse_json(text) != data:
            return redacted_text, redacted_data
        data_from_text = parse_json(redacted_text)
        if data_from_text is not None:
            # A rule that has matched the text must not be applied to its own replacement.
            unused_rules = {rule: new for rule, new in self.rules.items() if not re.search(rule, text)}
            redacted_data = self.data(data_from_text, unused_rules)
        if redacted_data == data_from_text:
            return redacted_text, redacted_data
        return to_json(redacted_data), redacted_data

    def finding(self, finding: Finding) -> Finding:
        """Redact a diagnostic. The `redact` rules are for replies, so they skip its fix and its line of the catalog."""
        return structs.replace(
            finding,
            message=self.text(finding.message),
            fix=self.text(finding.fix, rules={}),
            excerpt=self.text(without_secret_defaults(finding.excerpt), rules={}),
            details=tuple((label, self.text(text)) for label, text in finding.details),
        )


def _is_distinctive(secret: str) -> bool:
    """Tell whether a secret can be replaced everywhere without also hitting ordinary words and numbers."""
    if len(secret) >= _SHORTEST_SECRET:
        return True
    return len(secret) >= _SHORTEST_MIXED_SECRET and not secret.isalpha() and not secret.isdigit()


def _replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """Replace the longest text first, so that no piece of it is left, and never look inside a name that was put in."""
    by_length = sorted(replacements, key=len, reverse=True)
    # The even pieces are original text, and the odd ones are names.
    pieces = [text]
    for old in by_length:
        new_pieces = []
        for index, piece in enumerate(pieces):
            first, *others = [piece] if index % 2 else piece.split(old)
            new_pieces.append(first)
            for other in others:
                new_pieces += [replacements[old], other]
        pieces = new_pieces
    return "".join(pieces)


def without_secret_defaults(text: str) -> str:
    """Turn `${env.TOKEN:-a-long-default}` into `${env.TOKEN}`, because such a default may be a real secret."""

    def shorten(found: re.Match[str]) -> str:
        reference = found[1] or ""
        name, _, default = reference.partition(":-")
        if variables.ENV.fullmatch(reference) and len(default) >= _SHORTEST_SECRET:
            return f"${{{name}}}"
        return found[0]

    if ":-" not in text:
        return text
    return variables.VARIABLE.sub(shorten, text)
