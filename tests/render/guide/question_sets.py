"""Puts a set of questions to the guide, and counts how its answers came out."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

import refusals
from kit import ROOT

QUESTIONS = Path(__file__).with_name("questions")


@dataclass
class Outcomes:
    """The questions of one set, by what became of them."""

    right: list[str] = field(default_factory=list)
    wrong_passage: list[str] = field(default_factory=list)
    wrongly_declined: list[str] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)
    wrongly_answered: list[str] = field(default_factory=list)
    answer_lengths: list[int] = field(default_factory=list)


def read_set(name: str) -> dict:
    return yaml.safe_load((QUESTIONS / f"{name}.yml").read_text("utf-8"))


def holds_a_phrase(text: str, phrases: list[str]) -> bool:
    one_line = " ".join(text.split())
    return any(phrase in one_line for phrase in phrases)


def ask_all(name: str) -> Outcomes:
    questions = read_set(name)
    catalog = refusals.load(ROOT / questions["catalog"])
    outcomes = Outcomes()
    for question, phrases in questions["answerable"].items():
        answer = _answer(catalog, question)
        if answer is None:
            outcomes.wrongly_declined.append(question)
            continue
        outcomes.answer_lengths.append(len(answer))
        if holds_a_phrase(answer, phrases):
            outcomes.right.append(question)
        else:
            outcomes.wrong_passage.append(question)
    for question in questions["unanswerable"]:
        if _answer(catalog, question) is None:
            outcomes.declined.append(question)
        else:
            outcomes.wrongly_answered.append(question)
    return outcomes


def _answer(catalog: refusals.Catalog, question: str) -> str | None:
    try:
        return catalog.guide(ask=question)
    except refusals.Refused:
        return None
