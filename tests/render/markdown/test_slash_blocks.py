"""The blocks of `pymdownx.blocks`, as CommonMark."""

import pytest

from refusals.render.markdown.conversion import to_commonmark


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("A\n/// note\nB\n///\nC", "A\n\n> **Note**\n>\n> B\n\nC"),
        ("/// admonition | T\n    type: warning\n    attrs: {id: a}\n\nB\n///", "> **Warning: T**\n>\n> B"),
        ("/// tab | A\n1\n///\n\n/// tab | B\n2\n///", "**A**\n\n1\n\n**B**\n\n2"),
        ("![x](y)\n/// figure-caption | < #id\nWords\n///", "![x](y)\n\nWords"),
        ("//// html | div.grid\n/// define\nTerm\n\n- Meaning\n///\n////", "Term\n\n- Meaning"),
        ("- Item\n\n    /// tip\n    B\n    ///", "- Item\n\n    > **Tip**\n    >\n    > B"),
        ("> /// tip\n> B\n> ///\n> C", "> > **Tip**\n> >\n> > B\n>\n> C"),
        ("!!! note\n    /// tab | A\n    B\n    ///", "> **Note**\n>\n> **A**\n>\n> B"),
        ("/// tab | A\n!!! note\n    B\n///", "**A**\n\n> **Note**\n>\n> B"),
        ("/// note\n```rust\n///\n```\n///", "> **Note**\n>\n> ```rust\n> ///\n> ```"),
    ],
)
def test_a_block_keeps_its_words_and_loses_its_marks(written, plain):
    assert to_commonmark(written) == plain


@pytest.mark.parametrize(
    "text", ["```\n/// Adds\n///\n```", "Code:\n\n    /// Adds\n    ///", "/// note\nNever closed"]
)
def test_other_slashes_stay(text):
    assert to_commonmark(text) == text
