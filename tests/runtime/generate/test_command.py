"""`refusals generate`: writing, checking and refusing to write."""

import shutil
import sys

import pytest

from kit import refusals, run, write

ENTRY = "title: Sold out\nmessage: No {item} is left.\nfields: {item: What you asked for.}\n"
CATALOG = {"catalog/catalog.yml": "title: Shop", "catalog/refusals/sold_out.yml": ENTRY + "skip: No tool."}
FILES = {"python": "src/errors.py", "typescript": "src/errors.ts"}


@pytest.fixture(params=FILES)
def language(request):
    return request.param


def generate(language, folder, *options):
    return refusals("generate", language, "--output", FILES[language], *options, cwd=folder)


def test_check_tells_a_current_file_from_a_stale_one(tmp_path, language):
    file = write(tmp_path, CATALOG) / FILES[language]
    missing = generate(language, tmp_path, "--check")
    assert (missing.status, file.exists()) == (1, False)
    assert "has not been generated" in missing.err

    assert generate(language, tmp_path).out == f"Wrote {FILES[language]}, with 1 refusal.\n"
    with_crlf = file.read_bytes().replace(b"\n", b"\r\n")
    file.write_bytes(with_crlf)
    assert generate(language, tmp_path, "--check").status == 0
    assert generate(language, tmp_path).out == f"{FILES[language]} is up to date.\n"

    write(tmp_path, {"catalog/refusals/sold_out.yml": ENTRY.replace("is left", "remains") + "skip: No tool."})
    stale = generate(language, tmp_path, "--check")
    assert stale.status == 1
    assert f"error[module_stale]: this module is out of date\n   --> {FILES[language]}:" in stale.err
    assert "No {item} remains." in stale.err
    assert file.read_bytes() == with_crlf
    assert generate(language, tmp_path).status == generate(language, tmp_path, "--check").status == 0


@pytest.mark.slow
def test_another_checkout_and_process_give_the_same_file(generated, tmp_path):
    copy = shutil.copytree(generated.folder, tmp_path / "copy")
    command = (sys.executable, "-m", "refusals", "generate", "python", "--output", copy / "errors.py", "--check")
    ran = run(*command, "--catalog", copy / "catalog", cwd=tmp_path, env={"PYTHONHASHSEED": "1"})
    assert ran.status == 0, ran.err


def test_a_file_of_the_users_is_not_replaced(tmp_path, language):
    write(tmp_path, CATALOG | {FILES[language]: "mine"})
    ran = generate(language, tmp_path)
    assert (ran.status, (tmp_path / FILES[language]).read_text()) == (1, "mine")
    assert "error[name_collision]" in ran.err


@pytest.mark.parametrize(
    ("files", "code", "place"),
    [
        ({"catalog/refusals/sold-out.yml": "title: Two\nskip: No tool."}, "name_collision", "sold_out.yml:1"),
        ({"catalog/refusals/bad.yml": "title: Bad\nmesage: x"}, "unknown_key", "bad.yml:2"),
        ({"src": "A file, where a folder is needed."}, "unwritable_file", "src/errors."),
    ],
)
def test_bad_input_gets_a_diagnostic(tmp_path, language, files, code, place):
    ran = generate(language, write(tmp_path, CATALOG | files))
    assert ran.status == 1
    assert f"error[{code}]" in ran.err
    assert place in ran.err
    assert not (tmp_path / FILES[language]).exists()


def test_two_values_cannot_become_one_python_argument(tmp_path):
    entry = "title: Wait\nskip: No tool.\nfields:\n  retry_after: One.\n  retry-after: Two."
    write(tmp_path, CATALOG | {"catalog/refusals/wait.yml": entry})
    assert "name_collision]: " in generate("python", tmp_path).err
    assert "wait.yml:5:3" in generate("python", tmp_path).err
    assert generate("typescript", tmp_path).status == 0


def test_the_file_must_fit_the_language(tmp_path):
    ran = refusals("generate", "typescript", "--output", "errors.js", cwd=write(tmp_path, CATALOG))
    assert ran.status == 2
    assert "must end in .ts" in ran.err


SHOP = {
    "catalog/catalog.yml": "executors: {shop: {uses: python, target: shop, code_at: json.code}}",
    "catalog/refusals/sold_out.yml": ENTRY + "before: {tool: order, args: [ink]}\nafter: {tool: order, args: [pen]}",
    "shop.py": """
        from datetime import datetime

        from src import errors

        def order(item):
            if item == "ink":
                raise errors.sold_out(item=item)
            return {"ordered_at": datetime.now().isoformat()}
    """,
}


@pytest.mark.slow
def test_the_python_executor_verifies_it_and_a_new_timestamp_leaves_it_current(tmp_path):
    generate("python", write(tmp_path, SHOP))
    ran = refusals("verify", "--record", "--format", "json", cwd=tmp_path)
    assert {"code", "message", "fields"} <= set(ran.json["examples"][0]["checked"])
    generate("python", tmp_path)
    assert "ordered_at" in (tmp_path / FILES["python"]).read_text("utf-8")
    assert refusals("verify", "--record", cwd=tmp_path).status == 0
    assert generate("python", tmp_path, "--check").status == 0

    only_key_error = SHOP["catalog/catalog.yml"].replace("code_at", "refuses_with: [KeyError], code_at")
    write(tmp_path, {"catalog/catalog.yml": only_key_error})
    assert "call_broken" in refusals("verify", "--format", "json", cwd=tmp_path).codes
