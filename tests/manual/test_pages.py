"""The manual's examples run, and its tables agree with the code."""

import re
import shutil

import pytest

from kit import ROOT, need, refusals
from manual.pages import TOOLS, blocks, follow, save
from manual.reference import PAGES
from refusals import executors, testing
from refusals.authoring.importing.traffic.pairing import REACH
from refusals.formats import har
from refusals.judge.claims import DESCRIPTIONS
from refusals.model import limits

pytestmark = pytest.mark.slow

MANUAL = ROOT / "site_src/manual"


@pytest.mark.parametrize("name", ["catalog", "writing", "executors", "custom-executors", "recordings"])
def test_a_page_can_be_followed(tmp_path, name):
    assert follow(f"site_src/manual/{name}.md", tmp_path) >= 2


@pytest.mark.parametrize(
    ("section", "catalog", "examples"),
    [
        ("Logins", "basic", 2),
        ("Logins", "forms", 1),
        ("Asynchronous jobs", "catalog", 1),
        ("Uploads", "catalog", 1),
        ("A database", "catalog", 1),
    ],
)
def test_each_part_of_a_real_service_passes_alone(tmp_path, section, catalog, examples):
    if section == "A database":
        need("initdb")
    shutil.copytree(TOOLS, tmp_path, dirs_exist_ok=True)
    if section == "Uploads":
        save(tmp_path, "catalog/catalog.yml", "executors: {gallery: {uses: http, app: gallery:app}}")
        (tmp_path / "catalog/dot.gif").write_bytes(b"GIF89a\x02\x00\x02\x00\xff")
    follow("site_src/manual/services.md", tmp_path, section)
    ran = refusals("verify", "--catalog", catalog, cwd=tmp_path)
    assert ran.out == f"{examples} passed, 0 failed, 0 broken, 0 skipped.\n"


@pytest.mark.parametrize("name", PAGES)
def test_a_reference_page_is_current(name):
    assert (MANUAL / name).read_text() == PAGES[name](), "run `make reference`"


def test_the_limits_are_the_real_ones():
    stated = re.findall(r"^\| [^|]+ \| (\d[\d,]*)", (MANUAL / "limits.md").read_text(), re.MULTILINE)
    in_bytes = [
        limits.FILE_BYTES,
        limits.COLLECTION_BYTES,
        limits.EXPANDED_SIZE,
        limits.UPLOAD_BYTES,
        limits.REPLY_BYTES,
    ]
    file, recording, expanded, upload, reply = [size // limits.MIB for size in in_bytes]
    real = [file, recording, limits.DEPTH, expanded, limits.REPEAT, limits.MATCH_STEPS, upload, reply, 30]
    real += [har.MAX_FILE_BYTES // limits.MIB, har.MAX_ITEM_LENGTH // limits.MIB]
    real += [har.MAX_REQUEST_BYTES // 1024, har.MAX_REPLY_BYTES // limits.MIB, REACH]
    assert stated == [f"{number:,}" for number in real]


def test_the_public_executor_interface_is_what_the_manual_names():
    assert [*executors.__all__, *testing.__all__] == ["Call", "Executor", "Reply", "Sandbox", "check_executor"]
    text = (MANUAL / "custom-executors.md").read_text()
    assert [name for name in vars(executors.Executor) if name[0] != "_" and f"`{name}" not in text] == []


def test_the_entry_in_the_readme_passes(tmp_path):
    for page in ("site_src/manual/catalog.md", "README.md"):
        first_file = next(block for block in blocks(page) if block.title)
        save(tmp_path, first_file.title, first_file.text)
    assert refusals("verify", cwd=tmp_path).out == "1 passed, 0 failed, 0 broken, 0 skipped.\n"


def test_the_readme_links_to_every_page_and_to_nothing_else():
    linked = re.findall(r"\]\(site_src/manual/([^)#]+)", (ROOT / "README.md").read_text())
    assert set(linked) == {path.name for path in MANUAL.glob("*.md")}


def test_the_manual_names_every_claim_and_check():
    text = (MANUAL / "verifying.md").read_text()
    assert [name for name in DESCRIPTIONS if f"`{name}`" not in text] == []
