"""`refusals diff` with a git ref as the base."""

import pytest

from kit import CLI_CATALOG, refusals, write
from refusals.model import limits

ENTRY = "title: Stale\nstatus: 412\nskip: No tool yet.\n"
FILES = {"catalog/catalog.yml": CLI_CATALOG, "catalog/refusals/stale.yml": ENTRY}
BREAK = {"catalog/refusals/stale.yml": ENTRY.replace("412", "409")}


def diff(folder, *arguments, env=None):
    return refusals("diff", *arguments, "--format", "json", cwd=folder, env=env)


def kinds(ran):
    return {(change["kind"], change["entry"]) for change in ran.json["changes"]}


@pytest.fixture
def branched(repo):
    """On the branch `work`, which has a breaking change. main has gained an entry since."""
    repo.commit(FILES)
    repo.git("branch", "work")
    repo.commit({"catalog/refusals/later.yml": ENTRY.replace("Stale", "Later")})
    repo.git("switch", "-q", "work")
    repo.commit(BREAK)
    return repo


def test_the_default_is_the_merge_base_and_a_ref_is_itself(branched):
    for arguments in ((), ("main...",), ("main...HEAD",), ("HEAD~1",)):
        ran = diff(branched.folder, *arguments)
        assert (kinds(ran), ran.status) == ({("breaking", "refusal.stale")}, 1)
    assert kinds(diff(branched.folder, "main")) == {("breaking", "refusal.stale"), ("breaking", "refusal.later")}
    assert kinds(diff(branched.folder, "HEAD")) == set()


def test_the_work_tree_and_the_index_are_left_alone(branched):
    write(branched.folder, {"catalog/refusals/staged.yml": ENTRY})
    branched.git("add", "catalog")
    write(branched.folder, {"catalog/refusals/untracked.yml": ENTRY})

    def state():
        return {
            path: (path.read_bytes(), path.stat().st_mtime_ns) for path in branched.folder.rglob("*") if path.is_file()
        }

    before = state()
    assert {("added", "refusal.staged"), ("added", "refusal.untracked")} < kinds(diff(branched.folder))
    assert state() == before


def test_from_another_folder_and_from_a_hook(branched, tmp_path):
    assert diff(tmp_path, "--catalog", "project/catalog").codes == ["breaking_change"]
    assert diff(branched.folder / "catalog", "--catalog", ".").codes == ["breaking_change"]
    assert diff(branched.folder, env={"GIT_DIR": str(branched.folder / ".git")}).codes == ["breaking_change"]


def test_the_remotes_default_branch_is_found_whatever_its_name(branched, tmp_path):
    branched.git("branch", "-m", "main", "live")
    assert "which branch is the default" in diff(branched.folder).json["diagnostics"][0]["message"]
    branched.git("switch", "-q", "live")
    branched.git("clone", "-q", "--branch", "work", ".", tmp_path / "clone")
    ran = diff(tmp_path / "clone")
    assert (ran.codes, ran.json["base"][:31]) == (["breaking_change"], "the merge base with origin/live")


def test_a_catalog_at_the_root_with_links_and_odd_names(repo):
    files = {"catalog.yml": CLI_CATALOG, "common/one.yml": ENTRY, "common/more/two.yml": ENTRY}
    write(repo.folder, files | {"refusals/größe und maß/three.yml": ENTRY, ".gitattributes": "* export-ignore"})
    (repo.folder / "refusals/one.yml").symlink_to("../common/one.yml")
    (repo.folder / "refusals/more").symlink_to("../common/more")
    repo.commit()
    assert kinds(diff(repo.folder, "--catalog", ".")) == set()
    write(repo.folder, {"common/more/two.yml": ENTRY.replace("412", "409")})
    assert kinds(diff(repo.folder, "--catalog", ".")) == {("breaking", "refusal.two")}


def test_gits_output_has_no_size_limit(repo):
    repo.commit(FILES | {"catalog/refusals/picture.png": bytes(limits.REPLY_BYTES + 1)})
    assert diff(write(repo.folder, BREAK)).codes == ["breaking_change"]


def test_a_base_with_no_catalog(repo):
    for prepare in (lambda: None, lambda: repo.git("commit", "-q", "--allow-empty", "-m", "Start")):
        prepare()
        ran = diff(write(repo.folder, FILES))
        assert (kinds(ran), ran.status) == ({("added", "refusal.stale")}, 0)
        assert ran.json["notes"] == ["The base has no catalog, so every entry is new."]


def test_a_catalog_that_moved_is_still_compared(branched):
    branched.git("mv", "catalog", "errors")
    ran = diff(branched.folder, "--catalog", "errors")
    assert kinds(ran) == {("breaking", "refusal.stale")}
    assert ran.json["notes"] == ["In the base, the catalog was in catalog."]


def test_an_unknown_base(branched, tmp_path):
    ran = diff(branched.folder, "mian")
    assert (ran.codes, ran.status) == (["no_base"], 2)
    assert 'did you mean "main"?' in ran.json["diagnostics"][0]["fix"]
    assert diff(branched.folder, "x" * 5000).codes == ["no_base"]
    assert diff(branched.folder, ".").codes == ["no_catalog"]
    outside = diff(write(tmp_path / "plain", FILES), env={"GIT_CEILING_DIRECTORIES": str(tmp_path)})
    assert "refusals diff DIR" in outside.json["diagnostics"][0]["fix"]
    assert "cannot run git" in diff(branched.folder, env={"PATH": str(tmp_path)}).json["diagnostics"][0]["message"]


def test_a_branch_wins_over_a_folder_that_is_no_catalog(branched):
    (branched.folder / "main").mkdir()
    assert "breaking_change" in diff(branched.folder, "main").codes


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_gets_a_fix_that_works(branched, tmp_path, branches):
    branched.git("switch", "-q", "main")
    branched.git("clone", "-q", "--depth=1", branches, "--branch=work", branched.folder.as_uri(), tmp_path / "clone")
    ran = diff(tmp_path / "clone")
    assert (ran.codes, ran.status) == (["no_base"], 2)
    fix = ran.json["diagnostics"][0]["fix"]
    assert "fetch-depth: 0" in fix
    branched.git("-C", tmp_path / "clone", *fix.split("`")[1].replace("'", "").split()[1:])
    assert diff(tmp_path / "clone").codes == ["breaking_change"]


def break_in_submodule(repo, path, files=FILES):
    """Makes the folder `path` a submodule, and then moves it to a breaking change on the branch `work`."""
    write(repo.folder, files)
    repo.git("init", "-q", "-b", "main", path)
    repo.git("-C", path, "add", "-A")
    repo.git("-C", path, "commit", "-qm", "First")
    repo.git("submodule", "-q", "add", f"./{path}", path)
    repo.commit()
    repo.git("switch", "-qc", "work")
    (next(repo.folder.rglob("stale.yml"))).write_text(ENTRY.replace("412", "409"))
    repo.git("-C", path, "commit", "-qam", "Second")
    repo.commit()


@pytest.mark.parametrize(("submodule", "catalog"), [("catalog", "catalog"), ("vendor/api", "vendor/api/catalog")])
def test_the_base_of_a_submodule_is_the_commit_that_the_project_records(repo, submodule, catalog):
    break_in_submodule(repo, submodule, {name.replace("catalog/", f"{catalog}/"): text for name, text in FILES.items()})
    repo.git("-C", submodule, "tag", "v1", "HEAD~1")
    for arguments in ((), ("main",), ("main...",), ("v1",)):
        assert kinds(diff(repo.folder, "--catalog", catalog, *arguments)) == {("breaking", "refusal.stale")}
    # Inside the submodule, its own branches count.
    assert kinds(diff(repo.folder / catalog, "--catalog", ".")) == set()


def test_a_submodule_that_lacks_the_recorded_commit(repo):
    break_in_submodule(repo, "catalog")
    repo.git("update-index", "--cacheinfo", f"160000,{'1' * 40},catalog")
    repo.git("commit", "-qm", "Record a commit that was never fetched")
    ran = diff(repo.folder, "HEAD")
    assert (ran.codes, ran.status) == (["no_base"], 2)


def test_a_submodule_inside_the_catalog_is_not_taken_for_new_entries(repo):
    break_in_submodule(repo, "catalog/refusals")
    assert diff(repo.folder).codes == ["no_base"]
