"""`--ask`: the passages that it cuts, when it declines, and its results on two sets of questions."""

import re
import statistics

import pytest

import refusals
from kit import ROOT
from refusals import Refused
from render.guide.question_sets import ask_all, holds_a_phrase, read_set

SETS = ["showcase", "meilisearch"]
FILLER = "Other words make this paragraph long. " * 12


@pytest.fixture(scope="module")
def showcase():
    return refusals.load(ROOT / "catalog")


@pytest.mark.parametrize("name", SETS)
def test_each_set_is_large_enough_and_its_labels_are_in_the_catalog(name):
    questions = read_set(name)
    total = len(questions["answerable"]) + len(questions["unanswerable"])
    assert (total >= 40, len(questions["unanswerable"]) * 4) == (True, total)
    catalog = refusals.load(ROOT / questions["catalog"])
    everything = catalog.guide([f"{id}#*" for id in re.findall(r"^- `(.*?)`", catalog.guide(), re.MULTILINE)])
    unfounded = [ask for ask, phrases in questions["answerable"].items() if not holds_a_phrase(everything, phrases)]
    assert unfounded == []


def test_the_manual_states_the_results():
    manual = (ROOT / "benchmarks/README.md").read_text("utf-8")
    results = [ask_all(name) for name in SETS]
    for label, outcome in [
        ("Answerable: the answer holds the labelled phrase", "right"),
        ("Answerable: other passages", "wrong_passage"),
        ("Answerable: the guide says that it has nothing", "wrongly_declined"),
        ("Unanswerable: the guide says that it has nothing", "declined"),
        ("Unanswerable: it gives a passage all the same", "wrongly_answered"),
    ]:
        counts = [str(len(getattr(result, outcome))) for result in results]
        assert f"| {label} | {' | '.join(counts)} |" in manual
    lengths = [f"{round(statistics.mean(result.answer_lengths), -2):,.0f}" for result in results]
    assert f"| Mean characters in an answer, to the nearest hundred | {' | '.join(lengths)} |" in manual


def test_a_refusal_answers_with_its_title_its_id_and_its_fix_and_no_example(showcase):
    answer = showcase.guide(ask="Why can't I delete the only tab in a workbook?")
    assert answer.startswith("# A workbook keeps at least one tab\n\n- Id: `refusal.last_tab`\n")
    assert "Add the tab that replaces it" in answer
    assert not re.search("Example|Wrong call|Verified|See also", answer)


def test_no_line_of_a_passage_is_reworded(showcase):
    for question in ("How long may health data be kept?", "Is a batch rolled back?", "stacked bars"):
        for passage in showcase.guide(ask=question).split("\n---\n"):
            whole = showcase.guide(re.search(r"- Id: `(.*)`", passage)[1]).splitlines()
            assert [line for line in passage.splitlines() if line not in whole] == []


def test_a_wrong_conclusion_keeps_the_heading_that_denies_it(acme):
    assert "## It does not mean\n\nThe document was deleted." in acme.guide(ask="was my document deleted?")
    assert "deleted" not in acme.guide(ask="someone edited first")


def test_a_retired_entry_says_so_in_its_passage(acme):
    assert "**Retired since 2.0.**" in acme.guide(ask="who holds the lock?")


def test_a_long_section_is_cut_between_paragraphs_and_says_so(make_catalog):
    steps = "To rewind a tape:\n\n1. Stop it.\n\n2. Run this:\n\n```\nspool\n\nback\n```"
    body = f"---\ntitle: T\n---\n## Care\n\n{FILLER}\n\n{steps}\n\n{FILLER}\n\nNever wet it.\n"
    answer = refusals.load(make_catalog({"topics/t.md": body})).guide(ask="rewinding")
    assert (
        answer == f"# Care\n\n- Id: `topic.t#care`\n\n[…]\n\n{steps}\n\n[…]\n\nFor all of it, ask for `topic.t#care`.\n"
    )


def test_an_admonition_is_never_cut_in_two(make_catalog):
    warning = "/// warning\nStop the motor.\n\nThen rewind.\n///"
    body = f"---\ntitle: T\n---\n## Care\n\n{FILLER}\n\nTapes:\n\n{warning}\n\n{FILLER}\n"
    answer = refusals.load(make_catalog({"topics/t.md": body})).guide(ask="rewinding")
    assert "[…]\n\nTapes:\n\n> **Warning**\n>\n> Stop the motor.\n>\n> Then rewind.\n\n[…]" in answer


def test_a_passage_has_the_wording_of_the_example_that_the_question_quotes(make_catalog):
    examples = "[{before: 'false', message: No paint.}, {before: 'false', message: No ladder.}]"
    entry = f"title: A\nfix: Wait.\nretry: later\nexamples: {examples}"
    answer = refusals.load(make_catalog({"refusals/a.yml": entry})).guide(ask="ladder")
    assert ("Message: `No ladder.`" in answer, "paint" in answer) == (True, False)


def test_an_authors_own_heading_called_example_is_a_passage(make_catalog):
    entry = "---\ntitle: A\nfix: Wait.\nskip: No tool.\n---\n## Example\n\nA zebra blocks the road.\n"
    assert "A zebra blocks" in refusals.load(make_catalog({"refusals/a.md": entry})).guide(ask="zebra")


def test_one_word_in_common_is_not_an_answer(acme):
    with pytest.raises(Refused) as caught:
        acme.guide(ask="Is the vault fireproof and insured?")
    assert caught.value.message.startswith('The guide has nothing on "Is the vault fireproof and insured?".')
    assert caught.value.message.endswith("never use: fireproof, insured.")
    assert (caught.value.code, caught.value.fields) == ("unknown_entry", {"nearest": ["topic.manual#access"]})


def test_a_general_verb_in_common_is_not_an_answer(acme):
    with pytest.raises(Refused, match="never use: backup"):
        acme.guide(ask="How do I make a backup?")


def test_an_answer_names_the_words_that_the_catalog_lacks(acme):
    assert acme.guide(ask="Who may open the vault?").endswith("never use: may.\n")
    assert "never use" not in acme.guide(ask="Who opens the vault?")
