"""A list whose codes are ordinary words says nothing about errors, and must import all the same."""

import pytest

from kit import refusals, write


@pytest.mark.parametrize(
    ("name", "text"),
    [("list.csv", "name,description\nfull,The disk is full\nempty,Out of paper\n"), ("list.json", '["full", "empty"]')],
)
def test_it_is_imported(make_catalog, entries, tmp_path, name, text):
    folder = make_catalog({})
    assert refusals("import", write(tmp_path, {name: text}) / name, "--catalog", folder).status == 0
    assert set(entries(folder)) == {"full", "empty"}
