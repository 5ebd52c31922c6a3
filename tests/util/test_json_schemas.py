"""The jsonschema package judges our walk: what it counts as declared, we never call undeclared.

It cannot replace the walk. Once one member has a wrong value, `unevaluatedProperties` also blames its right neighbours.
"""

from hypothesis import example, given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from refusals.util.json_schemas import undeclared

names = st.sampled_from("abc")
members = st.dictionaries(names, st.sampled_from([{}, {"const": 1}, {"enum": [2]}]), min_size=1, max_size=2)
DEFINITIONS = {
    "a": {"$anchor": "a", "properties": {"a": {"const": 1}}},
    "b": {"$dynamicAnchor": "b", "properties": {"b": {}}, "required": ["b"]},
}
leaves = st.fixed_dictionaries({"properties": members}, optional={"required": st.lists(names, max_size=1)})
leaves |= st.sampled_from([{"$ref": "#a"}, {"$dynamicRef": "#b"}, {"patternProperties": {"^[bc]": {}}}])


def combined(inner):
    return st.one_of(
        st.dictionaries(st.sampled_from(["allOf", "anyOf", "oneOf"]), st.lists(inner, min_size=1, max_size=2)),
        st.fixed_dictionaries({"if": inner}, optional={"then": inner, "else": inner}),
        st.fixed_dictionaries({"dependentSchemas": st.dictionaries(names, inner, max_size=2)}),
    )


CALLS = [{"a": 1}, {"a": 2}, {"b": 1}, {"c": 2}, {"a": 1, "b": 1}, {"a": 2, "c": 1}, {"a": 1, "b": 2, "c": 1}]
B = {"properties": {"b": {}}}


@given(st.recursive(leaves, combined, max_leaves=6))
@example({"if": {"$ref": "#a"}})
@example({"anyOf": [{"if": {"required": ["a"]}, "then": {"required": ["c"]}, "else": B}, {}]})
def test_what_the_validator_evaluates_is_declared_and_no_other_name_is(schema):
    schema = schema | {"$defs": DEFINITIONS}
    validator = Draft202012Validator(schema | {"unevaluatedProperties": False})
    for arguments in filter(validator.is_valid, CALLS):
        assert [path for path, _ in undeclared(arguments | {"z": 1}, schema)] == ["z"]
