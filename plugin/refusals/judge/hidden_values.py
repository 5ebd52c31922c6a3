"""Compares replies in which different values are hidden.

A recording may be older than a rule of redaction, and a run of a few examples knows fewer secrets than one of them all.
So where one reply has `[redacted]` or a variable's name, the other may have any value.
"""

import re
from collections.abc import Callable
from typing import Any

from refusals.catalog.variables import BUILT_IN, PORT
from refusals.judge.varying import WORD
from refusals.util.json_values import to_text

_HIDDEN_VALUE = re.compile(rf"\[redacted\]|\$\{{(?!(?:{'|'.join(BUILT_IN)}|{PORT.pattern}|base_url)\}})[\w.-]+\}}")
_BETWEEN_WORDS = re.compile(r'([\s"]+)')


def hidden_like(value: Any, model: Any) -> Any:
    """Return JSON data with `model`'s names in place of the values that `model` hides."""
    if value == model:
        return value
    if isinstance(value, dict) and isinstance(model, dict) and len(value) == len(model):
        if value.keys() == model.keys():
            return {name: hidden_like(item, model[name]) for name, item in value.items()}
        return dict(hidden_like(list(map(list, value.items())), list(map(list, model.items()))))
    if isinstance(value, list) and isinstance(model, list) and len(value) == len(model):
        return list(map(hidden_like, value, model))
    if not isinstance(model, str) or not _HIDDEN_VALUE.search(model):
        return value
    if isinstance(value, str):
        value = _text_hidden_like(value, model, _BETWEEN_WORDS.split)
        # Smaller words find a value that stands next to one that varies, as in a URL's query.
        return _text_hidden_like(value, model, WORD.findall)
    if type(value) is int and _hides(model, str(value)):
        return model
    return value


def count_hidden(value: Any) -> int:
    """Count the hidden values in JSON data."""
    return len(_HIDDEN_VALUE.findall(to_text(value)))


def _text_hidden_like(text: str, model: str, split: Callable[[str], list[str]]) -> str:
    words = split(text)
    model_words = split(model)
    if len(words) != len(model_words):
        return text
    for index, model_word in enumerate(model_words):
        if _hides(model_word, words[index]):
            words[index] = model_word
    return "".join(words)


def _hides(model_word: str, word: str) -> bool:
    """Tell whether `word` is `model_word` with a value in place of each name."""
    if count_hidden(model_word) == 0 or count_hidden(word) > count_hidden(model_word):
        return False
    first, *others = _HIDDEN_VALUE.split(model_word)
    if not word.startswith(first):
        return False
    position = len(first)
    for piece in others[:-1]:
        position = word.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    rest = word[position:]
    return rest.endswith(others[-1]) and rest != others[-1]
