"""A key or a kind of step that is added to a model is published with no further code."""

from typing import Annotated

import msgspec
import pytest

from refusals.catalog.model import Example, Refusal
from refusals.model import calls
from refusals.model.calls import Expect, Many, Step, Words
from refusals.model.keys import declared_keys, key
from refusals.render.code_blocks import call_block
from refusals.render.json import documents
from refusals.render.json.documents import absent_instead_of_null, member_types, member_values


class RefusalWithNewKeys(Refusal, frozen=True, kw_only=True):
    owners: Annotated[Many[Words], key("Who to ask.")] = ()
    raised_in: Annotated[Expect | None, key("A nested model, under another name.")] = msgspec.field(
        default=None, name="from"
    )


class StepWithNewKind(Step, frozen=True, kw_only=True):
    sql: Annotated[Words | None, key("A query.", is_kind=True)] = None
    bind: Annotated[dict[str, str] | None, key("Its parameters.", goes_with=("sql",))] = None


@pytest.mark.parametrize(
    ("model", "document", "added"),
    [
        (Step, documents.StepDocument, ["sent", "poll", "reply"]),
        (Example, documents.ExampleDocument, ["fixtures", "script", "verification"]),
    ],
)
def test_a_document_has_the_keys_of_its_model_in_order(model, document, added):
    names = [declared.name for declared in declared_keys(model)]
    assert document.__struct_fields__ == (*names, *added)


def test_a_new_key_gets_a_member_with_a_type_and_a_value():
    types = member_types(RefusalWithNewKeys, leave_out=member_types(Refusal))
    document = msgspec.defstruct("Document", list(types.items()))
    assert msgspec.json.schema(document)["$defs"]["Document"]["properties"] == {
        "owners": {"type": "array", "items": {"type": "string"}},
        "from": {"anyOf": [{"type": "object"}, {"type": "null"}]},
    }
    entry = RefusalWithNewKeys(title="X", owners=("a",), raised_in=Expect(status=3))
    assert member_values(document, entry, {}) == {"owners": ["a"], "from": {"status": 3}}


def test_a_new_key_of_a_step_is_never_null():
    annotation = member_types(StepWithNewKind)["sql"]
    assert absent_instead_of_null(annotation) == str | msgspec.UnsetType


def test_a_new_kind_of_step_shows_its_target_and_its_keys(monkeypatch):
    kinds = [declared for declared in declared_keys(StepWithNewKind) if declared.is_kind]
    monkeypatch.setattr(calls, "_KIND_KEYS", kinds)
    assert call_block(StepWithNewKind(sql="SELECT 1")).compact == "sql SELECT 1"
    step = StepWithNewKind(sql="SELECT :a", bind={"a": "${id}"}, note="Not a part of the call.")
    assert call_block(step).compact == 'sql SELECT :a {"bind": {"a": "${id}"}}'
