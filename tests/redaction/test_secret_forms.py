"""A secret is hidden however a tool escapes or encodes it."""

import base64
import json
import re
from urllib.parse import quote, quote_plus

from hypothesis import given
from hypothesis import strategies as st
from markupsafe import escape

from refusals.model.calls import Reply
from refusals.redaction import HIDDEN, Redactor


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=4, max_size=20),
    st.text("ab:", max_size=4),
)
def test_no_form_of_a_secret_survives(tail, lead):
    secret, redactor = f"Zq7x{tail}", Redactor()
    redactor.hide(secret, HIDDEN)
    others = (str(escape(secret)), quote(quote(secret)), re.sub("[+<>&']", lambda c: f"\\u{ord(c[0]):04X}", secret))
    for form in (secret, quote(secret), quote_plus(secret, "!*"), json.dumps(secret), repr(secret), *others):
        assert "Zq7x" not in redactor.text(lead + form + lead)
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        assert (
            len(redactor.text(encode(f"{lead}{secret}".encode()).decode()).replace("[redacted]", ""))
            <= len(lead) * 2 + 4
        )
    data = {"echo": [lead + secret], secret: 1}
    reply = redactor.reply(Reply("ok", text=json.dumps(data), json=data))
    assert "Zq7x" not in repr(reply)
    assert json.loads(reply.text) == reply.json
