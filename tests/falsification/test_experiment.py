"""The experiment notices a check that is switched off, and README.md gives its real counts."""

import re

import pytest

from falsification.counts import PAGE, page_with, stored_counts, survivors_of
from falsification.experiment import CATALOGS, falsify, unexplained
from falsification.survivors import REASONS
from refusals.judge import advice, claims, crashes, landed, reasons, right_calls
from refusals.run import example as example_run
from refusals.run import steps

# For each claim with a check, a catalog and an entry that are quick to run.
SAMPLES = {"status": ("tickets", "no_token"), "headers": ("tickets", "no_token"), "contains": ("git", "pathspec")}
DEFAULT_SAMPLE = ("ledger", "too_much")
# The kinds of change that make the advice of the entry differ from that of the tool.
ADVICE = "stale advice|another `fix`|with a tool that|a lock on a tool"


def test_the_page_has_the_stored_counts():
    assert set(stored_counts()) == set(CATALOGS), "run `make falsification`"
    assert PAGE.read_text() == page_with(stored_counts()), "run `make falsification`"


@pytest.mark.parametrize("kind", REASONS)
def test_a_reason_is_still_needed(kind):
    assert survivors_of(kind, stored_counts()) > 0, "remove it from `REASONS`"


@pytest.mark.slow
@pytest.mark.parametrize("key", [claim.key for claim in claims.CLAIMS])
def test_a_check_that_believes_everything_leaves_survivors(monkeypatch, key):
    def believes_any_refusal(evidence):
        # A right call that fitted the entry too would fail the example.
        return evidence.reply.outcome == "refused"

    table = [claim._replace(check=believes_any_refusal) if claim.key == key else claim for claim in claims.CLAIMS]
    monkeypatch.setattr(claims, "CLAIMS", table)
    assert unexplained(falsify(*SAMPLES.get(key, DEFAULT_SAMPLE), only_claim=key))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "function", "answer", "sample", "kind"),
    [
        (crashes, "find_crash", None, ("git", "pathspec", "refused"), "it crashes"),
        (reasons, "_has_extra_lines", False, ("git", "no_branch", "message"), "it adds an error line"),
        (reasons, "_spells_out_code", True, ("tickets", "typed", "code"), "another `code`"),
        (advice, "_check_text", True, ("showcase", "find_none", "advice"), ADVICE),
        (advice, "_check_problem_details", True, ("showcase", "guard_mismatch", "advice"), ADVICE),
        (right_calls, "names_call", False, ("git", "pathspec", "after"), "a lock on what `after` uses"),
        (steps, "refused_if_for", (), ("tickets", "maintenance", "refused"), "`setup` fails inside a success"),
        (right_calls, "require_other_than_refusal", None, ("git", "pathspec", "after"), "right call inside a success"),
        (example_run.ExampleRun, "_readback_has_changed", True, ("git", "pathspec", "landed"), "is blind"),
        (landed, "may_be_a_clock", False, ("git", "pathspec", "landed"), "shows an id or the time"),
        (landed, "_reply_agrees", True, ("ledger", "too_much", "landed"), "it says that something landed"),
        (landed, "_was_not_there_before", True, ("ledger", "too_much", "landed"), "a sentence in `landed`"),
    ],
)
def test_one_rule_switched_off_leaves_survivors_of_its_kind(monkeypatch, module, function, answer, sample, kind):
    monkeypatch.setattr(module, function, lambda *_: answer)
    survivors = unexplained(falsify(*sample))
    assert survivors
    assert all(re.search(kind, survivor) for survivor in survivors)
