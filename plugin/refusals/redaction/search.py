"""Finds the credentials in JSON data and in text, by where they stand, and replaces each one there.

Finding and hiding are one walk, so they cannot disagree. To only find, give a `replace` that changes nothing.
"""

import base64
import contextlib
import enum
import html
import re
from collections.abc import Callable, Iterator
from http.cookies import SimpleCookie
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus

from refusals.redaction import names
from refusals.util.json_values import parse_json, to_json

# A text with a credential has one of these in it, in upper or lower case. JSON can spell a name with `\u`.
# `str` of a list or a mapping changes none of them.
_MARKS = (*names.NAME_PARTS, "?", "&", "@", "${env.", "eyj", "bearer", "kty", "\\u")

_PRIVATE_KEY = re.compile(
    r"-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(?:(?!-----).)*+(?:-----END[A-Z0-9 ]*-----)?", re.S
)
# A part of the block may have been hidden already.
_LINE_OF_A_KEY = re.compile(r"[A-Za-z0-9+/]{16}|\[redacted")
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s\"]+(?=@)")
# In `http://host:80?mail=a@b`, what comes before the @ is no login.
_HOST_AND_MORE = re.compile(r"[^:]*(?::\d+)?[?#',]")
# A web token, or what follows the word Bearer.
_TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|(?<=\bBearer )[\w.~+/-]{16,}+=*+(?![\w\"'])")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token) +(?=\S+$)")
_ANY_SCHEME = re.compile(r"[A-Za-z][\w-]{0,19} +")
_COOKIE = re.compile(r"""(?P<name>[^\s=;]*+=)(?P<quote>"?)(?P<value>[^;"\n]*)""")

_XML_PIECES = re.compile(r"(<!\[CDATA\[(?:(?!\]\]>|<!\[CDATA\[).)*+\]\]>|</?[A-Za-z_][^<>]*+>)", re.S)
_XML_TAG = re.compile(r"<(?P<closes>/?)(?:[\w.-]+:)?(?P<name>[\w.-]+)")
_XML_TEXT = re.compile(r"(?:<!\[CDATA\[)?\s*+(?P<text>.*?\S)(?=\s*+(?:\]\]>)?\Z)", re.S)
# As in <input name="password" value="…">.
_NAME_ATTRIBUTE = re.compile(r"""\s(?:name|key)=["'](?P<name>[^"']+)""")
_VALUE_ATTRIBUTE = re.compile(r"""(?<=\svalue=["'])[^"']+""")

# name=value, name: value, "name": "value", name[0]=value and --name value. The `:-` of a variable's default is none.
_NAME_AND_SIGN = re.compile(
    r"""(?:%5B|(?<![\w-]))(?P<name>[\w-]++)(?P<sign>(?:\]|%5D)?(?:\[\d*\])?\\?["']? *+(?:=>?|:(?![-:])) *+| ++(?!-))"""
)
_QUOTED = re.compile(
    r"""(?P<quote>"{3}|'{3}|\\?["'])(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\n]))*+)(?:(?P=quote)|$)""", re.M
)
_LIST_OF_QUOTED = re.compile(r"""\[(?:\s*+(?:"[^"\n]*+"|'[^'\n]*+')\s*+,?)++\s*+\]""")
# It ends where the next parameter of a query or of a connection string starts.
_BARE = re.compile(r"""(?:\$\{[^}]*+\}|\[redacted(?: \d+)?\]|(?![&;,][\w.%\[\];-]{1,99}=)[^\s"'`<>\\])++""")
_ONE_WORD = re.compile(r"""["']?[^\s"'`<>\\&;,]{0,2000}""")
_HEADER_VALUE = re.compile(r"""(?:\w+ (?=\S)|(?:[^\s;'"]++; )++)?""")
_CODE_OR_DATA = re.compile(r"[(\[{=]|\$\(|[A-Za-z_.]++[(\[]")
_IDENTIFIER = re.compile(r"[A-Za-z_][\w.]*")
# What may stand before a name that starts its line, and after a value that ends it.
_START_OF_LINE = re.compile(r"[ \t<>-]*(?:export )?")
_END_OF_LINE = re.compile(r"""[ \t]++#|\r?$|["']""", re.M)
# In a list of the environment, and in YAML, a value has any characters.
_VALUE_OF_A_VARIABLE = re.compile(r"(?!\$\()\S++(?=\r?$)", re.M)
_PHRASE = re.compile(r"[a-z][\w-]*+(?: [\w-]++)++(?=\r?$)", re.M)
# A YAML key with no value on its line, and the lines under it.
_YAML_BLOCK = re.compile(
    r"^(?P<indent> *+)(?P<name>[\w-]++): *+(?:[|>][+-]?)?(?P<lines>(?:\r?\n(?P=indent)(?: |- )[^\r\n]*+)++)", re.M
)
_YAML_LINE = re.compile(r"""^(?P<lead> *+(?:- )?(?:(?P<name>[\w-]++):(?: ++|$))?["']?)(?P<value>[^\r\n"']*)""", re.M)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s,:\[\]{}"]++')

_DEEPEST_INDENT = 60
_JSON_TYPES = ("string", "integer", "number", "boolean", "object", "array")
# A name and its value may be two members, as in {"name": "DB_PASSWORD", "value": "…"}.
_MEMBERS_WITH_A_NAME = ("name", "key", "field", "path", "param", "loc")
_MEMBERS_WITH_A_VALUE = ("value", "input", "rejectedValue")
_PRIVATE_PARTS_OF_A_WEB_KEY = ("d", "p", "q", "dp", "dq", "qi", "k")


class Source(enum.Enum):
    """Where a text comes from, which says how much of it may be ordinary words."""

    # A call or a setting.
    SENT = enum.auto()
    # A successful reply, a file or a log. It may hold prose and source code.
    OUTPUT = enum.auto()
    # A refusal or a diagnostic. Under a credential's name it may say what is wrong with the credential.
    REFUSAL = enum.auto()


class Credential(NamedTuple):
    """A secret as it stands. In `Bearer abc`, the `prefix` is `Bearer ` and the `secret` is `abc`.

    `name` is that of its header, member or flag. `other_forms` are what it is decoded or encoded to on its way.
    One that `may_be_words` is a secret only if the same value is known as one. One that `is_nested` stands somewhere
    inside an object with a credential's name, where most values are no secrets.
    """

    name: str
    secret: str
    prefix: str = ""
    other_forms: tuple[str, ...] = ()
    may_be_words: bool = False
    is_nested: bool = False


def may_be_in(text: str) -> bool:
    """Tell quickly whether a text may have a credential anywhere in it."""
    return any(map(text.lower().__contains__, _MARKS))


class Search:
    """Each method returns its argument with what `replace` gives in place of each credential's secret."""

    def __init__(self, replace: Callable[[Credential], str], source: Source) -> None:
        self.replace = replace
        self._source = source

    def data(self, value: Any, name: str = "", *, is_nested: bool = False) -> Any:
        """Search JSON data. If it stands under a credential's name, that is `name`."""
        if isinstance(value, dict):
            return self._object(value, "" if _is_schema(value) else name)
        if isinstance(value, list | tuple):
            return type(value)(self.data(item, name, is_nested=is_nested) for item in value)
        if isinstance(value, str):
            return self.text(self.value(name, value, is_nested=is_nested) if name else value)
        # A small number is a count or a limit.
        if type(value) is int and name and not is_nested and len(str(value)) >= names.SHORTEST_MIXED_SECRET:
            replaced = self.value(name, str(value))
            return value if replaced == str(value) else replaced
        return value

    def _object(self, members: dict[Any, Any], outer_name: str) -> dict[Any, Any]:
        label = _credential_named_by(members)
        replaced = {}
        for member, item in members.items():
            if names.is_credential(str(member)) or (isinstance(item, str) and names.is_suspect(str(member), item)):
                replaced[member] = self.data(item, str(member))
            elif "kty" in members and member in _PRIVATE_PARTS_OF_A_WEB_KEY:
                replaced[member] = self.data(item, "a private key")
            elif label and member in _MEMBERS_WITH_A_VALUE:
                replaced[member] = self.data(item, label)
            elif outer_name and not names.describes_a_credential(str(member)):
                replaced[member] = self.data(item, outer_name, is_nested=True)
            else:
                replaced[member] = self.data(item)
        return replaced

    def value(self, name: str, value: str, *, may_be_words: bool = False, is_nested: bool = False) -> str:
        """Search a value that stands under a credential's name."""
        lowered = name.lower()
        if lowered.endswith("cookie") and "=" in value and not may_be_words:
            return self._cookies(name, value)
        is_authorization = lowered.endswith("authorization")
        scheme = (_ANY_SCHEME if is_authorization else _SCHEME).match(value)
        prefix = scheme[0] if scheme else ""
        secret = value.removeprefix(prefix)
        # In the header itself, even a word such as `secret` is what the server gets.
        is_sent_header = is_authorization and self._source is Source.SENT
        if not secret.strip() or (names.is_no_secret(name, secret) and not is_sent_header):
            return value
        may_be_words = may_be_words or (self._source is Source.REFUSAL and names.reads_as_words(secret))
        return prefix + self.replace(
            Credential(name, secret, prefix, _decoded(prefix, secret), may_be_words, is_nested)
        )

    def login(self, name: str, login: str, *, hides_stand_ins: bool = False) -> str:
        """Search `user:password`. A user's name that looks generated, with no real password, may be a token."""
        user, password = split_login(login)
        shown_user = user
        if names.looks_generated(user) and not names.can_be_sought(password):
            shown_user = self.replace(Credential(name, user))
        if password and (hides_stand_ins or not names.is_stand_in(password)):
            forms = [unquote(password)]
            if "${" not in login and not names.is_stand_in(password):
                forms.append(base64.b64encode(unquote(login).encode("utf-8", "backslashreplace")).decode())
            return f"{shown_user}:" + self.replace(Credential(name, password, f"{user}:", tuple(forms)))
        return shown_user + login.removeprefix(user)

    def _cookies(self, name: str, header: str) -> str:
        def in_cookie(found: re.Match[str]) -> str:
            prefix = found["name"] + found["quote"]
            if not found["value"]:
                return found[0]
            # A server decodes octal escapes or percent signs before it uses the value, and may repeat that form.
            forms = (SimpleCookie().value_decode(f'"{found["value"]}"')[0], unquote(found["value"]))
            return prefix + self.replace(Credential(name, found["value"], prefix, forms))

        # After the cookie that it sets, each line of Set-Cookie has only attributes.
        count = 1 if name.lower().startswith("set") else 0
        return "\n".join(_COOKIE.sub(in_cookie, line, count) for line in header.split("\n"))

    def text(self, text: str) -> str:
        """Search any text: JSON, XML, a form, headers, a command's output or a file."""
        if not may_be_in(text):
            return text
        text = _PRIVATE_KEY.sub(self._in_private_key, text)
        with_json = self._around_json(text)
        if with_json is not None:
            return with_json
        if '{"' not in text:
            return self._plain_text(text)
        # A log or an event stream has an object on each line.
        return "\n".join(self._around_json(line) or self._plain_text(line) for line in text.split("\n"))

    def _around_json(self, text: str) -> str | None:
        """Search a text that holds one JSON object, or one list of them. Return None for any other text."""
        for opening, closing in ("{}", "[]"):
            start = text.find(opening)
            end = text.rfind(closing) + 1
            data = parse_json(text[start:end]) if 0 <= start < text.find('"', start) < end else None
            if data is not None:
                lead = self._plain_text(text[:start])
                replaced = self.data(data, _credential_that_ends(lead))
                return lead + _with_values(text[start:end], data, replaced) + self._plain_text(text[end:])
        return None

    def _plain_text(self, text: str) -> str:
        if not may_be_in(text):
            return text
        text = _LOGIN_IN_URL.sub(self._in_url, text)
        if "<" in text:
            text = "".join(self._xml_pieces(text))
        if "\n " in text or "\n- " in text:
            text = _YAML_BLOCK.sub(self._in_yaml_block, text)
        text = "".join(self._pieces_with_names(text))
        return _TOKEN.sub(self._in_token, text)

    def _in_private_key(self, found: re.Match[str]) -> str:
        if not _LINE_OF_A_KEY.search(found[0]):
            return found[0]
        # A log or a message may repeat only some of its lines.
        lines = re.findall(r"[A-Za-z0-9+/=]{16,}", found[0].replace("\\n", "\n"))
        return self.replace(Credential("a private key", found[0], other_forms=tuple(lines)))

    def _in_url(self, found: re.Match[str]) -> str:
        if _HOST_AND_MORE.match(found[0]):
            return found[0]
        return self.login("a URL's password", found[0])

    def _in_token(self, found: re.Match[str]) -> str:
        if names.reads_as_words(found[0]):
            return found[0]
        return self.replace(Credential("token", found[0]))

    def _in_yaml_block(self, block: re.Match[str]) -> str:
        def in_line(line: re.Match[str]) -> str:
            if line["name"] and names.describes_a_credential(line["name"]):
                return line[0]
            return line["lead"] + self.value(block["name"], line["value"], is_nested=bool(line["name"]))

        lines = block["lines"]
        heading = block[0].removesuffix(lines)
        if not names.is_credential(block["name"]):
            # The lines may hold such a block themselves. Past this depth, they are no configuration.
            is_shallow = len(block["indent"]) < _DEEPEST_INDENT
            return heading + _YAML_BLOCK.sub(self._in_yaml_block, lines) if is_shallow else block[0]
        if any(f" type: {kind}" in lines for kind in _JSON_TYPES):
            return block[0]
        return heading + _YAML_LINE.sub(in_line, lines)

    def _xml_pieces(self, text: str) -> Iterator[str]:
        pieces = _XML_PIECES.split(text)
        tags = [_XML_TAG.match(piece) if index % 2 else None for index, piece in enumerate(pieces)]
        # A usage line has <token>, but never closes it.
        closed_names = {tag["name"] for tag in tags if tag and tag["closes"]}
        # The open elements, from the outermost one that has a credential's name.
        inside: list[str] = []
        for piece, tag in zip(pieces, tags, strict=True):
            if tag is None:
                yield self._in_element(piece, inside) if inside else piece
                continue
            if tag["closes"]:
                del inside[-1:]
            elif (
                tag["name"] in closed_names
                and not piece.endswith("/>")
                and (inside or names.is_credential(tag["name"]))
            ):
                inside.append(tag["name"])
            yield self._in_tag(piece)

    def _in_element(self, text: str, inside: list[str]) -> str:
        found = _XML_TEXT.match(text)
        is_nested = not names.is_credential(inside[-1])
        if found is None or (is_nested and names.describes_a_credential(inside[-1])):
            return text
        secret = html.unescape(found["text"])
        replaced = self.value(inside[0] if is_nested else inside[-1], secret, is_nested=is_nested)
        if replaced == secret:
            return text
        return text[: found.start("text")] + replaced + text[found.end("text") :]

    def _in_tag(self, tag: str) -> str:
        named = _NAME_ATTRIBUTE.search(tag)
        if named is None or not names.is_credential(named["name"]):
            return tag
        return _VALUE_ATTRIBUTE.sub(lambda found: self.value(named["name"], found[0]), tag)

    def _pieces_with_names(self, text: str) -> Iterator[str]:
        position = 0
        for found in _NAME_AND_SIGN.finditer(text):
            if found.start() >= position and may_be_in(f"_{found['name']}{text[found.start() - 1 : found.start()]}"):
                end, replaced = self._after_sign(found)
                yield text[position : found.end()] + replaced
                position = end
        yield text[position:]

    def _after_sign(self, found: re.Match[str]) -> tuple[int, str]:
        """Return where the value after a name ends, and what takes its place."""
        text, name, start = found.string, found["name"], found.end()
        lead = text[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
        # A word of a sentence, as in `the token abc`, is no more than a suspect name.
        is_only_a_word = found["sign"].isspace() and not name.startswith("--")
        if is_only_a_word or not names.is_credential(name):
            value = _without_punctuation(_ONE_WORD.match(text, start)[0])  # type: ignore[index]  # It may be empty.
            secret = value.lstrip("\"'")
            is_named = names.is_credential(name) or not is_only_a_word
            if not (is_named and names.is_suspect(name, secret, in_request=lead.endswith(("?", "&")))):
                return start, ""
            return start + len(value), value.removesuffix(secret) + self.value(name, secret)

        def in_quotes(quoted: re.Match[str]) -> str:
            # As in `Unknown token: 'foo'`.
            is_in_sentence = found["sign"] == ": " and lead.strip().isalpha() and self._source is not Source.SENT
            may_be_words = is_in_sentence and names.reads_as_words(quoted["value"])
            closing = quoted.string[quoted.end("value") : quoted.end()]
            return quoted["quote"] + self.value(name, quoted["value"], may_be_words=may_be_words) + closing

        quoted = _LIST_OF_QUOTED.match(text, start) or _QUOTED.match(text, start)
        if quoted:
            return quoted.end(), _QUOTED.sub(in_quotes, quoted[0])
        value = self._bare_value(found, lead)
        end = start + len(value)
        return end, self.value(name, value, may_be_words=self._may_be_words(found, lead, value))

    def _bare_value(self, found: re.Match[str], lead: str) -> str:
        """Return the value that follows a credential's name with no quotation marks. It is empty for code or data."""
        text, name, start = found.string, found["name"], found.end()
        whole_line = None
        if _START_OF_LINE.fullmatch(lead) and found["sign"] == "=" and name.isupper():
            whole_line = _VALUE_OF_A_VARIABLE.match(text, start)
        elif _START_OF_LINE.fullmatch(lead) and found["sign"] == ": " and self._source is Source.OUTPUT:
            whole_line = _PHRASE.match(text, start)
        if whole_line:
            return whole_line[0]
        scheme = None
        if name.lower().endswith(("authorization", "cookie")) or text[start : start + 7].lower() == "bearer ":
            scheme = _HEADER_VALUE.match(text, start)
        bare = _BARE.match(text, scheme.end() if scheme else start)
        value = _without_punctuation(text[start : bare.end()]) if bare else ""
        code = _CODE_OR_DATA.match(value)
        if code and not value.startswith("[redacted") and names.reads_as_words(code[0].strip("([{=$")):
            return ""
        return value

    def _may_be_words(self, found: re.Match[str], lead: str, value: str) -> bool:
        """Tell whether a bare value may be prose or code, as in `password: too weak` and `login(token=token)`."""
        sign = found["sign"]
        word = value.rpartition(" ")[2]
        is_code = bool(_IDENTIFIER.fullmatch(word)) and not names.looks_random(word)
        if " " not in sign or sign.isspace():
            is_in_source = sign.isspace() or lead.endswith(("(", ", ")) or (is_code and "." in word)
            return self._source is not Source.SENT and is_in_source and names.reads_as_words(word)
        starts_line = _START_OF_LINE.fullmatch(lead) or "-" in found["name"] or lead.endswith(("'", '"'))
        if starts_line and _END_OF_LINE.match(found.string, found.end() + len(value)):
            # A header or a line of a configuration, unless it is an assignment such as `token = other_token`.
            return "=" in sign and is_code and names.reads_as_words(word)
        return is_code or names.reads_as_words(word)


def split_login(login: str) -> tuple[str, str]:
    """Split `user:password`. The default of a variable comes after a colon too."""
    user, *password = re.split(r":(?!-[^{}]*\})", login, maxsplit=1)
    return user, "".join(password)


def _without_punctuation(value: str) -> str:
    """Leave out the marks that belong to the sentence, or to the brackets around the value."""
    kept = value.rstrip(".,:;&)]}")
    for opening, closing in ("{}", "[]"):
        if kept.rfind(opening) > kept.rfind(closing) and closing in value[len(kept) :]:
            return value[: value.index(closing, len(kept)) + 1]
    return kept


def _decoded(prefix: str, secret: str) -> tuple[str, ...]:
    if prefix.strip().lower() == "basic":
        with contextlib.suppress(ValueError):
            return (base64.b64decode(secret, validate=True).decode().partition(":")[2],)
    return unquote(secret), unquote_plus(secret)


def _is_schema(members: dict[Any, Any]) -> bool:
    """Tell whether an object describes a value, as {"type": "string"} does, and holds none."""
    kind = members.get("type")
    if isinstance(kind, list) and kind:
        kind = kind[0]
    has_keyword = kind in _JSON_TYPES or not members.keys().isdisjoint(("$ref", "anyOf", "oneOf", "allOf", "enum"))
    return has_keyword and "value" not in members


def _credential_named_by(members: dict[Any, Any]) -> str:
    if members.keys().isdisjoint(_MEMBERS_WITH_A_VALUE):
        return ""
    for member in _MEMBERS_WITH_A_NAME:
        name = members.get(member)
        if isinstance(name, list) and name:
            name = name[-1]
        if isinstance(name, str) and names.is_credential(name):
            return name
    return ""


def _credential_that_ends(text: str) -> str:
    """Return the name at the end of a text such as `api_keys = `, if it is a credential's."""
    for found in _NAME_AND_SIGN.finditer(text, max(0, len(text) - 100)):
        if found.end() == len(text) and not found["sign"].isspace() and names.is_credential(found["name"]):
            return found["name"]
    return ""


def _with_values(text: str, old: Any, new: Any) -> str:
    """Put the values that have changed into JSON text, and keep its layout."""
    old_values = list(_in_written_order(old))
    tokens = list(_JSON_TOKEN.finditer(text))
    # An object that repeats a name has values that were not searched.
    if len(tokens) != len(old_values):
        return to_json(new)
    pieces = []
    position = 0
    for token, old_value, new_value in zip(tokens, old_values, _in_written_order(new), strict=True):
        if old_value != new_value:
            pieces += [text[position : token.start()], to_json(new_value)]
            position = token.end()
    return "".join(pieces) + text[position:]


def _in_written_order(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield name
            yield from _in_written_order(item)
    elif isinstance(value, list):
        for item in value:
            yield from _in_written_order(item)
    else:
        yield value
