"""The guide's answers: by name, for a question, and when nothing is found."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import refusals
from refusals import Refused


def ids(text):
    return re.findall(r"^# .*\n\n- Id: `(.*)`$", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("word", "found"),
    [
        ("refusal.stale_etag", ["refusal.stale_etag"]),
        (" stale_etag\n", ["refusal.stale_etag"]),
        ("risk/review", ["refusal.review"]),
        ("-32001", ["refusal.bad_params"]),
        ("absent", ["refusal.gone", "refusal.never"]),
        ("https://acme.example/docs/refusal/stale_etag", ["refusal.stale_etag"]),
        ("https://acme.example/docs/refusal/stale_etag.md", ["refusal.stale_etag"]),
        ("https://acme.example/problems#review", ["refusal.review"]),
        ("https://acme.example/docs/refusal/stale_etag/?h=etag#fix", ["refusal.stale_etag"]),
        ("editing#undo", ["topic.editing#undo"]),
        ("https://acme.example/docs/topic/editing/#undo", ["topic.editing#undo"]),
        ("https://acme.example/docs/topic/editing/undo.md", ["topic.editing#undo"]),
        ("https://acme.example/docs/topic/editing/index.md", ["topic.editing"]),
    ],
)
def test_every_way_to_name_an_entry(acme, word, found):
    assert ids(acme.guide([word])) == ids(acme.guide(word)) == found


@pytest.mark.parametrize("ending", ["", ".md", ".json", "/index.md", "/#fix"])
def test_the_page_and_its_other_versions_at_an_explicit_type_name_its_entry(make_catalog, ending):
    catalog = refusals.load(
        make_catalog({"refusals/a.yml": "{title: A, type: 'https://a.example/p/x', skip: No tool.}"})
    )
    assert ids(catalog.guide(f"https://a.example/p/x{ending}")) == ["refusal.a"]


def test_several_come_in_order_and_once_with_ids_for_links(acme):
    text = acme.guide(["topic.editing", "stale_etag", "refusal.stale_etag"])
    assert ids(text) == ["topic.editing", "refusal.stale_etag"]
    assert "[the manual](topic.editing#guards)" in text


def test_no_ids_lists_what_there_is(acme):
    lines = acme.guide().splitlines()
    assert "- `topic.manual`: The manual" in lines
    assert "- `refusal.gone`: Gone for good (code absent)" in lines
    assert "- `refusal.locked`: Someone holds the lock (retired)" in lines
    assert acme.guide([""], ask=" ") == acme.guide()


def test_a_long_list_is_cut_and_can_be_had_in_parts(make_catalog):
    catalog = refusals.load(make_catalog({f"refusals/E{n:03}.yml": "{title: E, skip: No tool.}" for n in range(130)}))
    assert catalog.guide().count("`refusal.E") == 100
    assert "and 30 more. `refusal.*`" in catalog.guide()
    assert [len(catalog.guide(start).splitlines()) for start in ("refusal.*", "E12*")] == [130, 10]


def test_an_empty_catalog_still_answers(make_catalog):
    catalog = refusals.load(make_catalog({}))
    assert "There are no entries." in catalog.guide()
    with pytest.raises(Refused, match="has no entries yet"):
        catalog.guide("x")


def test_a_long_topic_gives_its_outline(acme):
    outline = acme.guide("topic.manual")
    assert "All about archives." in outline
    assert "Read what you need." in outline
    assert "signed forms" not in outline
    addresses = re.findall(r"^- `(.*)`:", outline, re.MULTILINE)
    assert addresses == ["topic.manual#consent", "topic.manual#retention", "topic.manual#access"]
    assert outline.count("#consent") == 1
    assert ids(acme.guide(addresses)) == addresses
    assert all(words in acme.guide("topic.manual#*") for words in ("signed forms", "tapes", "vault"))
    assert "ninety days" in acme.guide("topic.editing")


def test_a_renamed_or_retired_entry_says_so(acme):
    assert acme.guide("old_etag").startswith("`old_etag` has been renamed, and is now `refusal.stale_etag`.")
    assert acme.guide("topic.book#access").startswith("`book` has been renamed, and is now `topic.manual`.")
    assert "renamed" not in acme.guide("stale_etag")
    assert re.search(r"Retired since 2\.0.*\(refusal\.stale_etag\)", acme.guide("locked"))


@pytest.mark.parametrize(
    ("word", "nearest"),
    [
        ("refusal.stale_etga", ["refusal.stale_etag"]),
        ("STALE-ETAG", ["refusal.stale_etag"]),
        ("refusal.editing", ["topic.editing"]),
        ("topic.manual#concent", ["topic.manual#consent"]),
        ("stale_etag#why", ["refusal.stale_etag"]),
        ("vault", ["topic.manual#access"]),
        ("https://other.example/refusal/stale_etag", ["refusal.stale_etag"]),
    ],
)
def test_a_miss_is_a_refusal_that_names_the_nearest(acme, word, nearest):
    with pytest.raises(Refused) as caught:
        acme.guide([word])
    assert (caught.value.code, caught.value.fields) == ("unknown_entry", {"nearest": nearest})
    assert nearest[0] in caught.value.message


def test_a_miss_beside_a_hit_loses_neither(acme):
    text = acme.guide(["gone", "revew"])
    assert ids(text) == ["refusal.gone"]
    assert 'no entry or section "revew". Try the nearest, refusal.review.' in text


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("When do we destroy a tape?", "topic.manual#retention"),
        ("restoring revisions", "topic.editing#undo"),
        ("履歴を復元したい", "topic.editing#undo"),
        ("was my document deleted?", "refusal.stale_etag"),
        ("someone", "refusal.stale_etag"),
        ('vault" OR NEAR( * -', "topic.manual#access"),
    ],
)
def test_a_question_gets_the_best_section_first(acme, question, best):
    assert ids(acme.guide(ask=question))[0] == best


def test_a_question_can_be_put_to_one_entry(acme):
    assert ids(acme.guide("topic.editing", ask="etag")) == ["topic.editing#guards"]
    with pytest.raises(Refused, match='nothing on "vault"'):
        acme.guide("topic.editing", ask="vault")


@given(st.text(st.characters(), max_size=30) | st.text("refusaltopic.#*/:\"'_ ", max_size=30), st.booleans())
def test_any_words_get_an_answer_or_a_way_forward(acme, words, asked):
    try:
        text = acme.guide(ask=words) if asked else acme.guide(words)
    except Refused as miss:
        nearest = miss.fields["nearest"]
        # A question that shares no word with the catalog is near to nothing.
        has_a_way_forward = len(nearest) in (1, 2) or (asked and not nearest)
        text = acme.guide(nearest) if has_a_way_forward and len(miss.message.splitlines()) == 1 else ""
    assert text.strip()


def test_threads_share_a_catalog(acme_folder):
    catalog = refusals.load(acme_folder)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: ids(catalog.guide(ask="vault")), range(40)))
    assert answers == [["topic.manual#access"]] * 40
