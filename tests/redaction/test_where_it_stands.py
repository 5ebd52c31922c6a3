"""Text under a credential's name is hidden in any format, and a refusal's own words stay readable."""

import json
import time
from urllib.parse import urlencode
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from refusals.model.calls import Call, Reply
from refusals.redaction import Redactor
from refusals.refused import inline
from refusals.util.json_values import parse_json

NAMES = (
    *("password", "new_password_again", "passcode", "pin", "otp", "client_secret", "SecretAccessKey", "stripe_key"),
    *("X-Admin-Key", "api_keys", "tokens", "refreshToken", "PGPASSWORD", "DD-APPLICATION-KEY", "csrfmiddlewaretoken"),
    *("SECRET_KEY_BASE", "credentials"),
)
KEY_BLOCK = "-----BEGIN EC " + "PRIVATE KEY-----\nMadeUpMadeUp0123456789ab\nMadeUp==\n-----END EC " + "PRIVATE KEY-----"


def nested(value, path):
    for part in path:
        value = [value] if part == "list" else {part: value, "other": "plain"}
    return value


def as_xml(name, secret, path):
    text = f"<s3:{name} kind='a'>{escape(secret)}</s3:{name}><other>plain</other>"
    for part in path:
        text = f"<{part}>\n{text}\n</{part}>"
    return text


FORMATS = {
    "json": lambda name, secret, path: json.dumps(nested({name: secret, "other": "plain"}, path)),
    "json_list": lambda name, secret, path: json.dumps({name: nested(secret, path), "b": "plain"}, indent=2),
    "json_in_json": lambda name, secret, path: json.dumps({"body": json.dumps({name: secret}), "b": "plain"}),
    "json_lines": lambda name, secret, path: (
        'data: {"a": "plain"}\n\ndata: ' + json.dumps(nested({name: secret}, path))
    ),
    "named_pair": lambda name, secret, path: json.dumps(nested({"name": name, "value": secret, "b": "plain"}, path)),
    "xml": as_xml,
    "form": lambda name, secret, path: urlencode({"a": "1", name: secret, "other": "plain"}),
    "nested_form": lambda name, secret, path: urlencode({f"user[{name}]": secret, "other": "plain"}),
    "repr": lambda name, secret, path: repr(nested({name: secret, "other": "plain"}, path)),
}


def shown(text, outcome="ok", sent=None):
    redactor = Redactor()
    if sent:
        redactor.learn_call(sent)
    reply = Reply(outcome, text=text, json=parse_json(text))
    redactor.learn_reply(reply)
    redacted = redactor.reply(reply)
    assert parse_json(redacted.text) == redacted.json
    assert redactor.reply(redacted) == redacted
    return redacted.text


@pytest.mark.parametrize("format", FORMATS)
@given(
    name=st.sampled_from(NAMES),
    tail=st.text(st.sampled_from("abcXYZ019 !#%&+,./:;<=>?@'\"\\()[]{}é"), max_size=12),
    path=st.lists(st.sampled_from(["list", "data", "user"]), max_size=5),
)
def test_any_text_under_a_credentials_name_is_hidden(format, name, tail, path):
    text = shown(FORMATS[format](name, f"Zq{tail}Zq", path))
    assert "Zq" not in text
    assert "plain" in text


@pytest.mark.parametrize("key", ["json", "args", "query", "form", "headers"])
@given(
    name=st.sampled_from(NAMES),
    format=st.sampled_from(list(FORMATS)),
    path=st.lists(st.sampled_from(["list", "data"]), max_size=3),
)
def test_a_credential_that_a_call_sends_is_hidden_in_any_reply(key, name, format, path):
    secret = "Zq81Zq92Zq03Zq14Zq25"
    for value in ({name: secret}, {"data": FORMATS[format](name, secret, path)}, {"kty": "oct", "k": secret}):
        assert shown(f"Got {secret} here", sent=Call(**{key: nested(value, ["data"])})) == "Got [redacted] here"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"pin":482913,"price":10.50}', '{"pin":"[redacted]","price":10.50}'),
        ('{"pat": "Zq7madeUp1", "gitPat": "Zq7madeUp2"}', '{"pat": "[redacted]", "gitPat": "[redacted]"}'),
        ('{"token": "hunter2", "token": ""}', '{"token": ""}'),
        (
            '{"tokens": {"access": "ab", "expires_at": "noon"}}',
            '{"tokens": {"access": "[redacted]", "expires_at": "noon"}}',
        ),
        ('{"password": {"type": "string", "value": "a1"}}', '{"password": {"type": "string", "value": "[redacted]"}}'),
        ('{"access": "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"}', '{"access": "[redacted]"}'),
        (f"The key:\n{KEY_BLOCK}\nKeep it.", "The key:\n[redacted]\nKeep it."),
        (json.dumps({"data": KEY_BLOCK}), '{"data": "[redacted]"}'),
        ("user: ada\npassword: swordfish\n", "user: ada\npassword: [redacted]\n"),
        ("HOME=/a\nDB_PASSWORD=p@ss,w(rd\n", "HOME=/a\nDB_PASSWORD=[redacted]\n"),
        ("DB_PASSWORD=(a<b\nGITHUB_PAT=Zq7madeUp1\n", "DB_PASSWORD=[redacted]\nGITHUB_PAT=[redacted]\n"),
        ("password: correct horse staple\ntoken: abc # ours", "password: [redacted]\ntoken: [redacted] # ours"),
        ("a:\n  secret: |\n    abc\n  b: c\n", "a:\n  secret: |\n    [redacted]\n  b: c\n"),
        ("api_keys:\n- abc\npasswords:\n  ada: abc\n", "api_keys:\n- [redacted]\npasswords:\n  ada: [redacted]\n"),
        ('password = Made-Up-24\nsecret = """abc"""', 'password = [redacted]\nsecret = """[redacted]"""'),
        ("login ada password Zq7madeUp1", "login ada password [redacted]"),
        ('{"kty": "OKP", "x": "ab", "d": "cd"}', '{"kty": "OKP", "x": "ab", "d": "[redacted]"}'),
        (
            '{"key": "' + "0a" * 20 + '", "session_id": "Zq7madeUp1"}',
            '{"key": "[redacted]", "session_id": "[redacted]"}',
        ),
        ("Server=a;Password=tiger;Pooling=on", "Server=a;Password=[redacted];Pooling=on"),
        (
            "> Authorization: Bearer abc\n> Cookie: a=b; c=d\n",
            "> Authorization: Bearer [redacted]\n> Cookie: a=[redacted]; c=[redacted]\n",
        ),
        ("cannot reach amqp://app:tiger@queue.invalid", "cannot reach amqp://app:[redacted]@queue.invalid"),
        ("see /done#access_token=abc.", "see /done#access_token=[redacted]."),
        ("/a?X-Amz-Signature=0123456789abcdef0123&b=1", "/a?X-Amz-Signature=[redacted]&b=1"),
        ('<input name="csrf_token" value="abc">', '<input name="csrf_token" value="[redacted]">'),
        ("<Password><![CDATA[a<b]]></Password>", "<Password><![CDATA[[redacted]]]></Password>"),
        (
            "<ApiKeys><Item>ab</Item><Name>ci</Name></ApiKeys>",
            "<ApiKeys><Item>[redacted]</Item><Name>ci</Name></ApiKeys>",
        ),
        ("{'api_keys': ['ab', 'cd']}", "{'api_keys': ['[redacted]', '[redacted]']}"),
    ],
)
def test_only_the_secret_is_replaced(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize("outcome", ["ok", "refused"])
@pytest.mark.parametrize(
    "text",
    [
        '{"has_password": true, "password": false, "secret": null, "token": ""}',
        '{"max_tokens": 4096, "usage": {"input_tokens": 12345, "tokens": {"in": 70000}}, "total_tokens": "81920"}',
        '{"token_type": "mac", "password_min_length": 12, "token_url": "https://a.invalid/t", "api_key_id": "k1"}',
        '{"properties": {"password": {"type": "string", "description": "Your own", "pattern": "^.{8}$"}}}',
        '{"api_key": {"anyOf": [{"type": "string"}, {"type": "null"}], "title": "Api Key"}}',
        '{"primaryKey": "id", "key": "reports/2027.csv", "sort_key": "name", "next_page_token": "c2Vjb25k0a"}',
        '{"author": "ada", "tokenizer": "bpe", "bypass": "cache", "keyboard": "dvorak", "shipping": "air"}',
        "usage: tool [--token TOKEN] --api-key <key> [--password-file FILE]\n  --password  Prompts for it",
        "def login(password: str, token: Optional[str]):\n    token = lexer.next()\n    connect(password=chosen)",
        "write it as postgres://user:password@host, and send Authorization: Bearer <token>",
        'let token: u32 = "five";\n    pin: u16,\nint pass = 0;',
        "token = strtok_r2;\nf(a,\n  token=args.token if a else b)",
        "Unknown token: 'foo'\nPASS: test_login.sh\npass=3 fail=1\n[--secret NAME=VALUE]",
        '{"jsonwebtoken": "^9.0.2", "password_changed": "2024-01-05", "token_symbol": "USDC", "s3_key": "up/a-1.pdf"}',
        "<CreateAccessKeyResponse><RequestId>7a62c49f-347e-4fc4</RequestId></CreateAccessKeyResponse>",
        "password:\n  type: string\n  description: Your own\n",
        "error: invalid token: expected a number",
        "The file must start with -----BEGIN " + "PRIVATE KEY----- and hold one key.",
    ],
)
def test_what_is_no_secret_stays(text, outcome):
    assert shown(text, outcome) == text


@pytest.mark.parametrize(
    "text",
    [
        '{"password": ["This field is required."], "token": "min_length_8"}',
        '{"password": [{"message": "It is too common.", "code": "password_too_common"}]}',
        '{"errors": {"password": "tooShort", "api_key": "E1001", "passcode": "この項目は必須です。"}}',
        '{"allowed_scope_keys": ["read", "write"], "authorization": "This header has no scheme."}',
        "<Errors><Password>It needs a digit.</Password></Errors>",
        "password: needs a digit\ntoken: outdated\n",
    ],
)
def test_a_refusals_own_sentences_and_codes_stay(text):
    assert shown(text, "refused") == text


@pytest.mark.parametrize("password", ["swordfish", "correct horse battery", "hunter2"])
@pytest.mark.parametrize("form", ['{"input": {"password": "@"}}', '{"loc": ["body", "password"], "input": "@"}'])
def test_a_refusal_does_not_repeat_the_password_that_was_sent(password, form):
    sent = Call(json={"password": password})
    assert shown(form.replace("@", password), "refused", sent) == form.replace("@", "[redacted]")


@pytest.mark.parametrize(
    ("value", "is_sought"),
    [("approver", False), ("abc-123", False), ("two words 12", False), ("abcd-123", True), ("abcdefghij" * 2, True)],
)
def test_the_same_value_elsewhere_is_sought_only_if_it_is_unlike_a_word(value, is_sought):
    text = shown(f"Ask the {value} now.", "refused", Call(headers={"Authorization": f"Bearer {value}"}))
    assert text == ("Ask the [redacted] now." if is_sought else f"Ask the {value} now.")


def test_the_start_of_a_secret_that_a_refusal_cuts_short_is_hidden():
    secret = "Zq7" + "madeUp1" * 60
    sent = Call(args={"password": secret})
    assert shown(f"No {inline(secret)}.", "refused", sent) == "No [redacted][… 123 more characters]."


@pytest.mark.parametrize(
    "piece",
    [
        '{"token":',
        "token=",
        "<token>",
        "<![CDATA[key",
        "token: '",
        "://key",
        "a_key",
        "eyJkey",
        "key=[",
        "key:\n ",
        "A_KEY=",
        "session=",
        "token ",
    ],
)
def test_a_long_reply_of_one_piece_is_searched_quickly(piece):
    started = time.process_time()
    Redactor().text(piece * 30_000)
    # A search that starts again at each piece would take minutes.
    assert time.process_time() - started < 5
