"""Warns of a sentence that an unquoted # has cut short.

Only the author knows whether a comment was meant, so this is a guess: it warns, and the text stays as YAML reads it.
"""

import re
from collections.abc import Iterator

from refusals.catalog.yaml_nodes import Node
from refusals.model.diagnostics import Finding, Location, warning
from refusals.util.yaml_io import quoted

_ENDS_A_SENTENCE = re.compile(r"[.!?…\u3002\uff01\uff1f][\"')*_\u201d]*$")
_HASH_ON_A_WORD = re.compile(r"#[^\s#]")


def check_sentences(node: Node, file: Location) -> Iterator[Finding]:
    """Check the value of a key that holds prose: a text, or a list or mapping of texts."""
    if isinstance(node.value, list):
        for item in node.value:
            yield from check_sentences(item, file)
    elif isinstance(node.value, dict):
        for _, item in node.value.values():
            yield from check_sentences(item, file)
    elif node.comment and _is_cut_short(node.value, node.comment):
        where = Location(file.file, file.text, node.line, node.column)
        message = f'an unquoted # starts a comment, so this text loses "{node.comment}"'
        whole = quoted(f"{node.value} {node.comment}".replace("\n", " "))
        fix = f"if that is a comment, put it on the line above. Otherwise write the text as:\n{whole}"
        yield warning("yaml_syntax", where, message, fix)


def _is_cut_short(text: str, comment: str) -> bool:
    if _ENDS_A_SENTENCE.search(text):
        return False
    has_several_words = " " in text
    comment_ends_sentence = bool(_ENDS_A_SENTENCE.search(comment))
    # As in "Ask in #billing".
    if _HASH_ON_A_WORD.match(comment):
        return has_several_words or comment_ends_sentence
    # As in "Press the # key."
    starts_new_sentence = comment.lstrip("# ")[:1].isupper()
    return has_several_words and comment_ends_sentence and not starts_new_sentence
