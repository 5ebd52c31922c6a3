"""Marking the words that differ between two texts."""

from hypothesis import given
from hypothesis import strategies as st

from refusals.review.diff.report import mark_changes

TOKENS = st.sampled_from(["a", "b", "it's", "{id}", " ", "  ", "\n", ".", "語", "\r"])
TEXTS = st.lists(TOKENS, max_size=25).map("".join)


@given(TEXTS, TEXTS)
def test_marked_words_give_back_both_texts(old, new):
    pieces = mark_changes(old, new)
    assert "".join(text for mark, text in pieces if mark != "new") == old
    assert "".join(text for mark, text in pieces if mark != "old") == new
    assert (old == new) == all(mark == "same" for mark, _ in pieces)
