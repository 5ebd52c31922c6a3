"""A grade does not rest on a saved value that the result has lost."""

from kit import refusals

ENTRY = """
    title: No such note
    contains: No such file
    setup: {run: echo gone, save: {name: stdout}}
    before: cat ${name}
    after:
      - {run: echo new, files: {new: text}, save: {name: stdout}}
      - cat ${name}
"""


def test_a_wrong_value_that_was_saved_over_is_not_graded_as_unnamed(make_catalog):
    ran = refusals("audit", "--format", "json", "--catalog", make_catalog({"refusals/a.yml": ENTRY}))
    assert ran.json["refusals"][0]["criteria"]["names_input"] is not False
