"""Replaces secrets, and values that differ from machine to machine, in text, data, replies and findings."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from msgspec import structs

from refusals.calls import Reply, command_text
from refusals.catalog import variables
from refusals.diagnostics import Finding
from refusals.json_values import children, parse_json, to_json, to_text
from refusals.redaction import credentials, names
from refusals.redaction.credentials import Credential
from refusals.redaction.known_secrets import HIDDEN, KnownSecrets
from refusals.results import Result

# Text may be redacted a second time, when more is known. What the first time put in stays whole.
_NAME_OF_A_SECRET = re.compile(r"\[redacted(?: \d+)?\]|\$\{env\.\w+\}")


class Redactor:
    """Collects what must not be shown, and replaces it.

    The `hide` methods and `rename` add to what it knows. `text`, `data`, `reply`, `finding` and `result` return a
    redacted copy. `public_url` is the site's own address, which is never a secret.

    A command has one, and each sandbox has a `child` of it. A secret that one child learns is hidden by them all, and
    by the parent. Renames, ports and rules stay with the child.
    """

    def __init__(self, public_url: str = "") -> None:
        # A port's number, and its variable. These are replaced only as whole numbers.
        self.ports: dict[str, str] = {}
        # The executor's `redact`: regex to replacement.
        self.rules: Mapping[str, str] = {}
        self._public_url = public_url
        self._renames: dict[str, str] = {}
        self._inherited: tuple[KnownSecrets, ...] = ()
        self._own = KnownSecrets()
        self._of_the_run = KnownSecrets()
        self._shares = False

    @property
    def knows_secrets(self) -> bool:
        """Whether there is any secret to look for."""
        return any(self._all_known())

    def child(self, rules: Mapping[str, str] | None = None, *, shares: bool = True) -> "Redactor":
        """Return a redactor that knows the same. `rules` are an executor's `redact` rules.

        Unless it `shares`, the child keeps to itself what it learns.
        """
        child = Redactor(self._public_url)
        child.ports = dict(self.ports)
        child.rules = self.rules if rules is None else rules
        child._renames = dict(self._renames)
        child._inherited = (*self._inherited, self._own)
        child._of_the_run = self._of_the_run
        child._shares = shares
        return child

    def limited_to(self, others: Iterable["Redactor"]) -> "Redactor":
        """Return a child that knows what this one and `others` have learnt, and nothing from the rest of the run."""
        child = self.child()
        child._inherited += tuple(other._own for other in others)
        child._of_the_run = KnownSecrets()
        return child

    def continue_run_of(self, earlier: "Redactor") -> None:
        """Know what the children of an earlier redactor have learnt. Call this before `child`."""
        self._of_the_run = earlier._of_the_run

    def rename(self, text: str, name: str) -> None:
        """Show `name` in place of a text that is no secret but differs between machines, such as a path."""
        self._renames[text] = name

    def hide(self, value: Any, name: str = HIDDEN) -> None:
        """Show `name` in place of a secret, in all its encodings. In JSON data, each text and number is a secret."""
        if isinstance(value, dict | list):
            for item in children(value):
                self.hide(item, name)
            return
        if value is None or isinstance(value, bool):
            return
        secret = to_text(value).strip()
        if not secret or any(secret in known for known in self._inherited):
            return
        self._own.add(secret, name)
        # In the replies of other sandboxes, a value such as `7` is something else.
        if self._shares and len(secret) >= names.SHORTEST_MIXED_SECRET:
            self._of_the_run.add(secret, name)

    def hide_env(self, reference: str, value: str, *, is_credential: bool = False) -> None:
        """Hide the value of a variable such as `env.TOKEN:-default`, and each credential inside it.

        A short value stays, and so does the site's address. A plain setting stays unless it `is_credential`.
        """
        variable = reference.partition(":-")[0]
        if len(value) < names.SHORTEST_SECRET or value.rstrip("/") == self._public_url.rstrip("/"):
            return
        if is_credential or not names.is_plain_setting(variable, value):
            self.hide(value, variables.as_written(variable))
            self.hide_credentials(credentials.in_environment({variable: value}))

    def hide_credentials(self, found: Iterable[Credential]) -> None:
        """Hide what a function of `credentials` has found."""
        for _, secret, prefix in found:
            if not secret or _NAME_OF_A_SECRET.search(secret) or self._is_renamed(secret):
                continue
            if names.is_distinctive(secret):
                self.hide(secret)
                self.hide(unquote(secret))
            elif prefix:
                # Alone, a short plain word such as a cookie's `dark` would blank out ordinary text.
                self.hide(prefix + secret, prefix + HIDDEN)

    def _is_renamed(self, value: str) -> bool:
        """A flag such as `--private-key` may be given the path of a file in the sandbox."""
        return any(value.startswith(path) for path in self._renames)

    def _all_known(self) -> tuple[KnownSecrets, ...]:
        """The first that knows a secret gives its name, so a sandbox's own names do not depend on other sandboxes."""
        return (*self._inherited, self._own, self._of_the_run)

    def replacements_in(self, text: str) -> dict[str, str]:
        """Return each secret and each renamed text that is in `text`, with what to show in its place."""
        present = {old: name for old, name in self._renames.items() if old in text}
        for known in self._all_known():
            if known:
                for secret, name in known.found_in(text):
                    present.setdefault(secret, name)
        return present

    def text(self, text: str, rules: Mapping[str, str] | None = None) -> str:
        """Redact text. `rules` replace the executor's `redact` rules for this call."""
        if rules is None:
            rules = self.rules
        present = self.replacements_in(text)
        # Where a rule takes in the whole of a nameless secret, the user has said what to show in its place.
        left_to_rules = {old: name for old, name in present.items() if name == HIDDEN and _is_ruled(old, text, rules)}
        text = replace_all(text, {old: name for old, name in present.items() if old not in left_to_rules})
        for port, name in self.ports.items():
            if port in text:
                text = re.sub(rf"(?<![\w.]){port}(?!\w)", name, text)
        for pattern, replacement in rules.items():
            text = re.sub(pattern, replacement, text)
        return replace_all(text, left_to_rules)

    def numbered_text(self, text: str, numbers: dict[str, int]) -> str:
        """Redact a text of the catalog, with a number for each nameless secret. New ones are added to `numbers`."""
        present = self.replacements_in(text)
        left = text
        # The longest first, so that a part of another secret does not use up a number.
        for old in sorted(present, key=lambda old: (-len(old), old)):
            if present[old].endswith(HIDDEN) and old in left:
                left = left.replace(old, "\0")
                prefix = present[old].removesuffix(HIDDEN)
                number = numbers.setdefault(old.removeprefix(prefix), len(numbers) + 1)
                if number > 1:
                    present[old] = f"{prefix}[redacted {number}]"
        return replace_all(text, present)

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
        if reply.first_reply:
            reply = structs.replace(reply, first_reply=self.reply(reply.first_reply))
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

    def result(self, result: Result) -> Result:
        """Redact what an example received and saved. Its findings stay as they are."""
        exchanges = [structs.replace(exchange, reply=self.reply(exchange.reply)) for exchange in result.exchanges]
        saved = {name: self.data(value) for name, value in result.saved.items()}
        # The `redact` rules were applied when the version was read.
        version = result.version and self.text(result.version, rules={})
        return structs.replace(result, exchanges=tuple(exchanges), saved=saved, version=version)


def _is_ruled(secret: str, text: str, rules: Mapping[str, str]) -> bool:
    """Tell whether one rule's matches take in every occurrence of the secret, and leave none of them."""
    for pattern, replacement in rules.items():
        matched_count = sum(found[0].count(secret) for found in re.finditer(pattern, text))
        if matched_count == text.count(secret) and secret not in re.sub(pattern, replacement, text):
            return True
    return False


def replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """Replace the longest text first, so that no piece of it is left, and never look inside a name that was put in."""
    if not replacements:
        return text
    replacements = {**{name: name for name in _NAME_OF_A_SECRET.findall(text)}, **replacements}
    is_replaced = bytearray(len(text))
    old_by_start = {}
    for old in sorted(replacements, key=lambda old: (-len(old), old)):
        start = text.find(old)
        while start >= 0:
            end = start + len(old)
            if is_replaced.find(1, start, end) < 0:
                is_replaced[start:end] = b"\1" * len(old)
                old_by_start[start] = old
            start = text.find(old, start + 1)
    pieces = []
    position = 0
    for start, old in sorted(old_by_start.items()):
        pieces += [text[position:start], replacements[old]]
        position = start + len(old)
    return "".join(pieces) + text[position:]


def without_secret_defaults(text: str) -> str:
    """Turn `${env.TOKEN:-a-long-default}` into `${env.TOKEN}`, because such a default may be a real secret."""

    def shorten(found: re.Match[str]) -> str:
        reference = found[1] or ""
        name, _, default = reference.partition(":-")
        if variables.ENV.fullmatch(reference) and len(default) >= names.SHORTEST_SECRET:
            return f"${{{name}}}"
        return found[0]

    if ":-" not in text:
        return text
    return variables.VARIABLE.sub(shorten, text)
