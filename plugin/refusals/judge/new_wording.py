"""Drafts the `message` for a tool's new words, with the old message's placeholders. It is a guess, for a diagnostic."""

import re
from collections.abc import Mapping, Sequence

from refusals.catalog import messages, variables
from refusals.redaction.known_secrets import NUMBERED_HIDDEN
from refusals.util.word_diff import align

# A word keeps the punctuation inside it, so that a path, an address or `{file}:{line}` is one word.
# So is what stands for a secret.
_WORD = re.compile(NUMBERED_HIDDEN.pattern + "|" + variables.VARIABLE.pattern + r"|[\w{](?:\S*[\w}])?|\S")
_LONGEST_TEXT = 2000

Words = Sequence[re.Match[str]]


def reworded(template: str, text: str, values: Mapping[str, str]) -> str | None:
    """Return a template that matches `text`, or None. `values` are the named values of the call and of the reply."""
    if len(text) > _LONGEST_TEXT:
        return None
    draft = _with_named_values(text, messages.placeholders(template), values)
    known_words = {word for value in values.values() for word in re.findall(r"\w+", value[:_LONGEST_TEXT])}
    placed = set(messages.placeholders(draft))
    old = list(_WORD.finditer(template))
    new = list(_WORD.finditer(draft))
    try:
        # From the end, so that the positions of the earlier words stay right.
        for part in reversed(align([word[0] for word in old], [word[0] for word in new])):
            if not part.is_same and old[part.old] and new[part.new]:
                draft = _with_placeholders(draft, old[part.old], new[part.new], placed, known_words)
        has_own_words = any(map(str.isalnum, "".join(messages.split(draft).pieces)))
        return draft if has_own_words and messages.matches(draft, text) else None
    except messages.TooAmbiguous:
        return None


def _with_named_values(text: str, names: Sequence[str], values: Mapping[str, str]) -> str:
    """A value that has a placeholder's name is found wherever it has moved to."""
    draft = messages.escape(text)
    for name in names:
        value = values.get(name)
        if value:
            whole_value = rf"(?<![\w{{]){re.escape(value)}(?![\w}}])"
            draft = re.sub(whole_value, f"{{{name}}}", draft, count=1)
    return draft


def _with_placeholders(draft: str, old: Words, new: Words, placed: set[str], known_words: set[str]) -> str:
    """Put the placeholders among the `old` words, unless they are `placed`, into the `new` words that replace them."""
    slots = [index for index, word in enumerate(old) if set(messages.placeholders(word[0])) - placed]
    free = [index for index, word in enumerate(new) if _may_be_a_value(word[0])]
    if not slots:
        return draft
    old_text = old[0].string[old[0].start() : old[-1].end()]
    start, end = new[0].start(), new[-1].end()
    # A value may have several words. But beside a number or an id, plain words are more likely the tool's own.
    has_new_words = len({new[index][0].isalpha() for index in free}) > 1
    has_placed = not placed.isdisjoint(messages.placeholders(old_text + draft[start:end]))
    if not has_new_words and not has_placed and messages.matches(old_text, draft[start:end]):
        return draft[:start] + old_text + draft[end:]

    def unlikeliness(index: int) -> tuple[bool, float]:
        """A value seldom has only letters, and it tends to keep its place in the sentence."""
        place = index / max(len(new) - 1, 1)
        return new[index][0].isalpha(), min(abs(place - slot / max(len(old) - 1, 1)) for slot in slots)

    # The tool may have dropped the value, and a placeholder in place of a plain word would weaken the entry.
    likely = [index for index in free if not new[index][0].isalpha() or new[index][0] in known_words]
    chosen = sorted(sorted(likely, key=unlikeliness)[: len(slots)])
    for slot, index in reversed(list(zip(slots, chosen, strict=False))):
        word = new[index]
        if messages.matches(old[slot][0], word[0]):
            draft = draft[: word.start()] + old[slot][0] + draft[word.end() :]
    return draft


def _may_be_a_value(word: str) -> bool:
    return any(map(str.isalnum, word)) and not messages.placeholders(word)
