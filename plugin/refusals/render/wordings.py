"""Collects what a refusal says: its own words and status, and those that its examples put in their place."""

from msgspec import Struct

from refusals.catalog.model import Entry, Refusal

# The fix should stay on the first screen. Each wording is shown with its example anyway.
_MOST_AT_THE_TOP = 3


class Wording(Struct, frozen=True):
    """The `message` and the `contains` of one reply. It is false if it has neither."""

    message: str | None
    contains: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.message or self.contains)


class Headline(Struct, frozen=True):
    """What stands for a refusal in a list and at the top of its page: its own keys, or else those of its examples."""

    statuses: list[int]
    wordings: list[Wording]
    # The sentence before the wordings, if they are the examples' and differ.
    introduction: str = ""


def headline(refusal: Refusal) -> Headline:
    """Return the statuses and wordings to show first."""
    statuses = all_statuses(refusal)
    if refusal.status:
        statuses = [refusal.status]
    if refusal.message or refusal.contains:
        return Headline(statuses, [Wording(refusal.message, refusal.contains)])
    wordings = all_wordings(refusal)
    if len(wordings) <= 1:
        return Headline(statuses, wordings)
    introduction = "The wording depends on the case."
    if len(wordings) > _MOST_AT_THE_TOP:
        introduction += f" These are {_MOST_AT_THE_TOP} of the {len(wordings)} that the examples show."
    return Headline(statuses, wordings[:_MOST_AT_THE_TOP], introduction)


def all_wordings(refusal: Refusal) -> list[Wording]:
    """Return each wording once: the refusal's own, and then those that apply to its examples."""
    wordings = [Wording(variant.message, variant.contains) for variant in refusal.variants]
    return [wording for wording in dict.fromkeys(wordings) if wording]


def all_statuses(refusal: Refusal) -> list[int]:
    """Return each status once: the refusal's own, and then those of its examples."""
    statuses = [variant.status for variant in refusal.variants]
    return [status for status in dict.fromkeys(statuses) if status]


def status_line(refusal: Refusal) -> str:
    """Write the status for a row of a list, such as "404" or "400 or 404". Empty if there is none."""
    return " or ".join(map(str, headline(refusal).statuses))


def header_lines(refusal: Refusal) -> list[str]:
    """Write each of the refusal's `headers` as a line of a reply. The lines are templates, as a message is."""
    return [f"{name}: {template.strip()}" for name, template in refusal.headers.items()]


def texts_of_examples(entry: Entry) -> list[str]:
    """Return the text of each example's own `message`, `contains` and `status`, for a search to find."""
    texts = []
    for example in entry.examples:
        texts += [example.message, *example.contains]
        if example.status:
            texts.append(str(example.status))
    return [text for text in dict.fromkeys(texts) if text]
