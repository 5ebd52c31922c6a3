"""`markdown()` in a user's template."""

from kit import refusals, write


def test_each_result_stands_for_its_own_text(make_catalog, tmp_path):
    make_catalog({"refusals/a.yml": "title: A\nwhy: CAUSE\nfix: REMEDY\nbody: UNUSED\nskip: No tool yet."})
    template = """
        {% set unused, why, fix = markdown(entry.body), markdown(entry.why), markdown(entry.fix) %}
        {{ fix }}1{{ why }}2{{ fix }}
    """
    write(tmp_path, {"templates/refusal.html": template})
    assert refusals("export", "out", "--templates", "templates", cwd=tmp_path).status == 0
    blocks = (tmp_path / "out/pages/refusal/a/index.md").read_text().split()
    assert [block for block in blocks if block in ("CAUSE", "REMEDY", "UNUSED")] == ["REMEDY", "CAUSE", "REMEDY"]
