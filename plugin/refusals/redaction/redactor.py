"""Replaces secrets, and values that differ from machine to machine, in text, data, replies and findings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import structs

from refusals.catalog import variables
from refusals.model.calls import Call, Reply, all_replies, command_text
from refusals.model.diagnostics import Finding, Location, Problem, error, in_order
from refusals.model.results import RedactedResult, Report, Result
from refusals.redaction import names, places
from refusals.redaction.known_secrets import HIDDEN, NUMBERED_HIDDEN, Known, KnownSecrets
from refusals.redaction.search import Credential, Search, Source
from refusals.util.json_values import children, parse_json, to_json, to_text

# Text may be redacted a second time, when more is known. What the first time put in stays whole.
_NAME_OF_A_SECRET = re.compile(r"\[redacted(?: \d+)?\]|\$\{env\.\w+\}")
_NAME_OR_VARIABLE = re.compile(rf"{NUMBERED_HIDDEN.pattern}|\$\{{[^}}]*\}}")

# Each secret of a page that has no name, with its number.
Numbers = dict[str, int]


class Redactor:
    """Collects what must not be shown, and replaces it.

    A credential is hidden where it stands, as a `Search` finds it. The `hide` and `learn` methods add values that are
    also sought everywhere else. `text`, `data`, `reply`, `finding` and `result` return a redacted copy, and `gate`
    stops what still holds a secret.

    A command has one, and each sandbox has a `child` of it. A secret that one child learns is sought by them all, and
    by the parent. Renames, ports and rules stay with the child.

    `public_url` is the site's own address, and `rule_texts` are what the executors' `redact` rules put in. Neither is
    a secret.
    """

    def __init__(self, public_url: str = "", rule_texts: Iterable[str] = ()) -> None:
        # A port's number, and its variable. These are replaced only as whole numbers.
        self.ports: dict[str, str] = {}
        # The executor's `redact`: regex to replacement.
        self.rules: Mapping[str, str] = {}
        self._public_url = public_url
        self._rule_texts = tuple(rule_texts)
        self._renames: dict[str, str] = {}
        self._inherited: tuple[KnownSecrets, ...] = ()
        self._own = KnownSecrets()
        self._of_the_run = KnownSecrets()
        # Every credential that this one has met, however short, and those of its parents.
        self._met: set[str] = set()
        self._met_by_parents: tuple[set[str], ...] = ()
        self._shares = False

    def child(self, rules: Mapping[str, str] | None = None, *, shares: bool = True) -> "Redactor":
        """Return a redactor that knows the same. `rules` are an executor's `redact` rules.

        Unless it `shares`, the child keeps to itself what it learns.
        """
        child = Redactor(self._public_url, (*self._rule_texts, *(rules or {}).values()))
        child.ports = dict(self.ports)
        child.rules = self.rules if rules is None else rules
        child._renames = dict(self._renames)
        child._inherited = (*self._inherited, self._own)
        child._of_the_run = self._of_the_run
        child._met_by_parents = (*self._met_by_parents, self._met)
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

    def hide(self, value: Any, name: str) -> None:
        """Seek a value that the author has named in `secrets`, whatever it looks like, and show `name` in its place.

        In JSON data, each text and number is a secret.
        """
        if isinstance(value, dict | list):
            for item in children(value):
                self.hide(item, name)
        elif value is not None and not isinstance(value, bool):
            secret = to_text(value).strip()
            self._seek(secret, Known(name, name if _is_unlike_a_word(secret) else ""))

    def learn_variable(self, reference: str, value: str, *, is_credential: bool = False) -> None:
        """Seek the value of a variable that the catalog uses, such as `env.TOKEN:-default`, and each credential in it.

        A short value stays, and so do a plain word and the site's address.
        """
        variable = reference.partition(":-")[0]
        name = variables.as_written(variable)
        if _is_unlike_a_word(value) and value.rstrip("/") != self._public_url.rstrip("/"):
            is_credential = is_credential or (names.is_credential(variable) and not names.is_no_secret(variable, value))
            # Any other value is a setting, such as an address, which the author may well mention.
            is_secret = (is_credential and not names.is_stand_in(value)) or names.looks_generated(value)
            self._seek(value.strip(), Known(name, name if is_secret and "://" not in value else ""))
        self.learn_named({variable: value})

    def learn_named(self, values: Mapping[str, Any]) -> None:
        """Learn the credentials among variables, and those inside a value such as a connection string."""
        self.learn(places.find(Search.data, dict(values)))

    def learn_inherited(self, environment: Mapping[str, str]) -> None:
        """Learn the credentials that a tool inherits from us. One that is a whole value is shown as its variable."""
        for variable, value in sorted(environment.items()):
            name = variables.as_written(f"env.{variable}")
            for credential in places.find(Search.data, {variable: value}):
                if credential.secret != value:
                    self.learn([credential._replace(name=name)])
                elif not names.can_be_sought(value):
                    self.learn([credential])
                    # In a list of the environment, nothing shows where a value with spaces ends.
                    self._seek(f"{variable}={value}", Known(f"{variable}={HIDDEN}", ""))
                elif value not in self._own:
                    self._seek(value, Known(name, "" if names.may_be_a_name(value) else name))

    def learn_call(self, call: Call) -> None:
        """Learn the credentials that a call sends."""
        self.learn(places.sent_by(call))

    def learn_signature(self, name: str, value: str) -> None:
        """Learn what an executor's `auth` has added to a request under a name, which a reply may repeat."""
        self.learn_named({name: value})
        if names.looks_generated(value):
            self.learn([Credential("a signature", value)])

    def learn_reply(self, reply: Reply) -> bool:
        """Learn the credentials that a reply gives out. Return whether any of them is sought elsewhere."""
        return self.learn(places.find(places.in_reply, reply, places.source_of(reply)))

    def learn_text(self, text: str) -> None:
        """Learn the credentials in a file or a log."""
        self.learn(places.find(Search.text, text, Source.OUTPUT))

    def learn(self, found: Iterable[Credential]) -> bool:
        """Seek each credential that cannot be mistaken for ordinary text. Return whether there was one."""
        is_any_sought = False
        for credential in found:
            if self._was_put_in(credential.secret) or any(map(credential.secret.startswith, self._renames)):
                continue
            for form in dict.fromkeys((credential.secret, *credential.other_forms)):
                if names.is_stand_in(form) or (credential.is_nested and not names.looks_generated(form)):
                    continue
                self._met.add(form)
                if names.can_be_sought(form):
                    # The name may mislead, as a cookie's does with `dark-mode`. Such words must not stop a build.
                    self._seek(form, Known(HIDDEN, "" if names.may_be_a_name(form) else credential.name))
                    is_any_sought = True
        return is_any_sought

    def _seek(self, secret: str, known: Known) -> None:
        if not secret or any(secret in inherited for inherited in self._inherited):
            return
        self._own.add(secret, known)
        # In the replies of other sandboxes, a value such as `7` is something else.
        if self._shares and len(secret) >= names.SHORTEST_MIXED_SECRET:
            self._of_the_run.add(secret, known)

    def _has_met(self, secret: str) -> bool:
        return any(secret in met for met in (self._met, *self._met_by_parents))

    def _was_put_in(self, value: str) -> bool:
        """Tell whether a value is a variable, or what redaction has put in a secret's place."""
        rest, count = _NAME_OR_VARIABLE.subn("", value)
        if count:
            return "-----BEGIN" not in rest and (names.is_stand_in(rest) or names.reads_as_words(rest))
        return any(value in text and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) for text in self._rule_texts)

    def _found_in(self, text: str) -> Iterator[tuple[str, Known]]:
        """The first that knows a secret gives its name, so a sandbox's own names do not depend on other sandboxes."""
        for secrets in (*self._inherited, self._own, self._of_the_run):
            if secrets:
                yield from secrets.found_in(text)

    def replacements_in(self, text: str) -> dict[str, str]:
        """Return each sought value and each renamed text that is in `text`, with what to show in its place."""
        present = {old: name for old, name in self._renames.items() if old in text}
        for secret, known in self._found_in(text):
            present.setdefault(secret, known.name)
        return present

    def in_place(self, source: Source, numbers: Numbers | None = None) -> Search:
        """Return the search that hides each credential where it stands. With `numbers`, each gets a number."""

        def replace(credential: Credential) -> str:
            secret = credential.secret
            if self._was_put_in(secret) or (credential.may_be_words and not self._has_met(secret)):
                return secret
            return _hidden(secret, numbers)

        return Search(replace, source)

    def text(self, text: str, rules: Mapping[str, str] | None = None) -> str:
        """Redact a text that may quote calls and replies. `rules` replace the executor's `redact` rules for it."""
        return self.in_place(Source.REFUSAL).text(self._sought_text(text, rules))

    def data(self, value: Any) -> Any:
        """Redact JSON data, including the names of members. A number that is redacted becomes text."""
        return self.in_place(Source.OUTPUT).data(self._sought_data(value))

    def prose(self, text: str) -> str:
        """Redact what a person wrote. Only what the gate would stop is replaced, so no ordinary word is."""
        return replace_all(text, {secret: known.name for secret, known in self._found_in(text) if known.origin})

    def numbered_text(self, text: str, numbers: Numbers | None) -> str:
        """Replace the sought values in a text of the catalog. With `numbers`, each that has no name gets a number."""
        present = self.replacements_in(text)
        if not present:
            return text
        left = text
        # The longest first, so that a part of another secret does not use up a number.
        for old in sorted(present, key=lambda old: (-len(old), old)):
            if present[old] == HIDDEN and old in left:
                left = left.replace(old, "\0")
                present[old] = _hidden(old, numbers)
        return replace_all(text, present)

    def _sought_text(self, text: str, rules: Mapping[str, str] | None = None) -> str:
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

    def _sought_data(self, value: Any, rules: Mapping[str, str] | None = None) -> Any:
        if isinstance(value, str):
            return self._sought_text(value, rules)
        if isinstance(value, dict):
            return {self._sought_text(name, rules): self._sought_data(item, rules) for name, item in value.items()}
        if isinstance(value, list):
            return [self._sought_data(item, rules) for item in value]
        if value is None or isinstance(value, bool):
            return value
        redacted = self._sought_text(str(value), rules)
        return value if redacted == str(value) else redacted

    def reply(self, reply: Reply) -> Reply:
        """Redact every part of a reply."""
        if reply.first_reply:
            reply = structs.replace(reply, first_reply=self.reply(reply.first_reply))
        headers = {name: self._sought_text(value) for name, value in reply.headers.items()}
        stderr = reply.stderr and self._sought_text(reply.stderr)
        reason = reply.reason and self._sought_text(reply.reason)
        # Its warning has been made, and its words may quote the reply.
        reply = structs.replace(reply, headers=headers, stderr=stderr, reason=reason, breaks_output_schema=None)
        if reply.stdout is None:
            text, data = self._text_and_json(reply.text, reply.json)
            reply = structs.replace(reply, text=text, json=data)
        else:
            stdout, data = self._text_and_json(reply.stdout, reply.json)
            reply = structs.replace(reply, text=command_text(stdout, stderr or ""), json=data, stdout=stdout)
        return places.in_reply(self.in_place(places.source_of(reply)), reply)

    def _text_and_json(self, text: str, data: Any) -> tuple[str, Any]:
        """Where the text is the JSON, a rule may match only one of the two. Both must lose what it matched."""
        redacted_text = self._sought_text(text)
        if data is None:
            return redacted_text, None
        redacted_data = self._sought_data(data)
        is_unchanged = redacted_text == text and redacted_data == data
        if is_unchanged or parse_json(text) != data:
            return redacted_text, redacted_data
        data_from_text = parse_json(redacted_text)
        if data_from_text is not None:
            # A rule that has matched the text must not be applied to its own replacement.
            unused_rules = {rule: new for rule, new in self.rules.items() if not re.search(rule, text)}
            redacted_data = self._sought_data(data_from_text, unused_rules)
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
            details=tuple((label, self._detail(text)) for label, text in finding.details),
        )

    def _detail(self, text: str) -> str:
        # As `expected` and `actual`, a value stands apart from its name.
        redacted = self.text(text)
        return HIDDEN if self._has_met(redacted.strip('"')) else redacted

    def report(self, report: Report) -> Report:
        """Redact every diagnostic of a report that is about to be shown."""
        results = []
        for result in report.results:
            if result.findings:
                result = structs.replace(result, findings=tuple(map(self.finding, result.findings)))
            results.append(result)
        return Report(tuple(results), tuple(in_order(map(self.finding, report.findings))))

    def result(self, result: Result) -> RedactedResult:
        """Redact what an example received and saved. Its findings are left to `report`."""
        redactor = self._knowing_saved_credentials(result) if result.saved else self
        exchanges = [structs.replace(exchange, reply=redactor.reply(exchange.reply)) for exchange in result.exchanges]
        saved = {}
        for name, value in result.saved.items():
            shown = redactor.data(value)
            saved[name] = HIDDEN if shown == value and to_text(value) in redactor._met else shown
        # The `redact` rules were applied when the version was read.
        version = result.version and self.text(result.version, rules={})
        changes: dict[str, Any] = {"exchanges": tuple(exchanges), "saved": saved, "version": version}
        return RedactedResult(**structs.asdict(result) | changes)

    def _knowing_saved_credentials(self, result: Result) -> "Redactor":
        """Later steps send a saved credential, so this example's replies may repeat it, even if it is short."""
        redactor = self.child(shares=False)
        for exchange in result.exchanges:
            for reply in all_replies(exchange.reply):
                redactor.learn_reply(reply)
        redactor.learn_named(result.saved)
        for text in map(to_text, result.saved.values()):
            if text in redactor._met and len(text) >= names.SHORTEST_MIXED_SECRET and not names.reads_as_words(text):
                redactor._seek(text, Known(HIDDEN, ""))
        return redactor

    def gate(self, text: str, what: str, where: Location) -> None:
        """Raise `Problem` if a text that is about to be written holds a secret. `what` is its entry, or its file."""
        for secret, known in self._found_in(text):
            if known.origin:
                message = f"{what} holds the value of {known.origin}, which is a secret"
                fix = "take the value out of the entry's words. In `message`, write a {placeholder} in its place."
                raise Problem(self.finding(error("literal_secret", where.find(secret), message, fix)))


def _is_unlike_a_word(value: str) -> bool:
    return len(value) >= names.SHORTEST_SECRET and not names.is_plain_word(value)


def _hidden(secret: str, numbers: Numbers | None) -> str:
    if numbers is None:
        return HIDDEN
    number = numbers.setdefault(secret, len(numbers) + 1)
    return HIDDEN if number == 1 else f"[redacted {number}]"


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
        is_credential = names.is_credential(name) and not names.is_stand_in(default)
        if variables.ENV.fullmatch(reference) and (is_credential or len(default) >= names.SHORTEST_SECRET):
            return f"${{{name}}}"
        return found[0]

    if ":-" not in text:
        return text
    return variables.VARIABLE.sub(shorten, text)
