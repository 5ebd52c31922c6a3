"""The experiment notices a check that is switched off, and the manual gives its real counts."""

import pytest

from falsification.counts import PAGE, page_with, stored_counts, survivors_of
from falsification.experiment import CATALOGS, falsify, unexplained
from falsification.survivors import REASONS
from refusals.verify import claims, crashes, fixes, landed, reasons

# For each claim with a check, a catalog and an entry that are quick to run.
SAMPLES = {"status": ("tickets", "no_token"), "headers": ("tickets", "no_token"), "contains": ("git", "pathspec")}
DEFAULT_SAMPLE = ("ledger", "too_much")


def test_the_page_has_the_stored_counts():
    assert set(stored_counts()) == set(CATALOGS), "run `make falsification`"
    assert PAGE.read_text() == page_with(stored_counts()), "run `make falsification`"


@pytest.mark.parametrize("kind", REASONS)
def test_a_reason_is_still_needed(kind):
    assert survivors_of(kind, stored_counts()) > 0, "remove it from `REASONS`"


@pytest.mark.slow
@pytest.mark.parametrize("key", [claim.key for claim in claims.CLAIMS if claim.check])
def test_a_check_that_believes_everything_leaves_survivors(monkeypatch, key):
    table = [claim._replace(check=lambda _: True) if claim.key == key else claim for claim in claims.CLAIMS]
    monkeypatch.setattr(claims, "CLAIMS", table)
    assert unexplained(falsify(*SAMPLES.get(key, DEFAULT_SAMPLE), only_claim=key))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "function", "answer", "sample", "kind"),
    [
        (crashes, "find_crash", None, ("git", "pathspec", "refused"), "it crashes"),
        (reasons, "_has_extra_lines", False, ("git", "no_branch", "message"), "it adds an error line"),
        (reasons, "_spells_out_code", True, ("tickets", "typed", "code"), "another `code`"),
        (fixes, "repeats_operation", True, ("git", "pathspec", "fix"), "an unrelated call"),
        (landed, "same_answer", True, ("git", "pathspec", "landed"), "it writes before it refuses"),
        (landed, "_check_reply_agrees", None, ("ledger", "too_much", "landed"), "it says that something landed"),
        (landed, "_was_not_there_before", True, ("ledger", "too_much", "landed"), "a sentence in `landed`"),
    ],
)
def test_one_rule_switched_off_leaves_survivors_of_its_kind(monkeypatch, module, function, answer, sample, kind):
    monkeypatch.setattr(module, function, lambda *_: answer)
    survivors = unexplained(falsify(*sample))
    assert survivors
    assert all(kind in survivor for survivor in survivors)
