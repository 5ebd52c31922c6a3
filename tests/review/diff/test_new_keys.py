"""A key that is added to a model shows up in a diff with no edit in `refusals.review.diff`."""

from pathlib import Path

import msgspec
import pytest

from refusals.catalog.executor_config import ExecutorConfig
from refusals.catalog.model import CatalogModel, CatalogSettings, Example, Refusal, Topic
from refusals.model.calls import Step
from refusals.model.diagnostics import Location
from refusals.redaction import Redactor
from refusals.review.diff.compare import compare
from refusals.review.diff.report import as_text
from refusals.review.diff.sides import Side


def with_new_key(model, **values):
    """Makes an instance of a subclass of `model` that has the key `extra` too."""
    field = ("extra", object, None)
    return msgspec.defstruct("Extended", [field], bases=(model,), frozen=True, kw_only=True)(**values)


def side_with(model, value):
    """Makes a catalog in which one instance of `model` has `extra: value`."""

    def make(wanted, **values):
        if wanted is model:
            return with_new_key(model, extra=value, **values)
        return wanted(**values)

    example = make(Example, before=make(Step, tool="read"))
    entries = [make(Refusal, title="A", name="a", examples=(example,)), make(Topic, title="B", name="b")]
    executors = {"tool": make(ExecutorConfig, uses="python")}
    settings = make(CatalogSettings, executors=executors, where=Location("catalog.yml"))
    catalog = CatalogModel(folder=Path(), settings=settings, entries={entry.id: entry for entry in entries})
    return Side(catalog=catalog, redactor=Redactor(), name="base")


@pytest.mark.parametrize("model", [Refusal, Topic, Example, Step, ExecutorConfig, CatalogSettings])
@pytest.mark.parametrize(
    ("old", "new"), [(None, "text"), ("text", None), (None, False), (0, 1), (("a", "b"), ("b", "a")), ({}, {"a": 1})]
)
def test_a_new_key_is_compared_as_a_plain_value(model, old, new):
    assert compare(side_with(model, old), side_with(model, old)).changes == ()
    diff = compare(side_with(model, old), side_with(model, new))
    assert [change.kind.value for change in diff.changes] == ["other"]
    assert "extra" in as_text(diff)
