"""What only Windows can show. conftest.py leaves this file out elsewhere. See also the catalog in cases/windows."""

import sys

import pytest

from kit import need, refusals, run, write
from refusals.executors.runner import decode_output, run_process

pytestmark = pytest.mark.slow

ENTRY = "title: Gone\ncontains: is gone\nbefore: git show\nafter: git log\n"


def test_a_first_project_is_verified_recorded_and_built(tmp_path):
    project = write(tmp_path / "Zoë's tools", {"README.md": "Tools"})
    for command in (["init"], ["verify", "--strict"], ["verify", "--record"], ["verify", "--strict"]):
        ran = run(need("refusals"), *command, cwd=project)
        assert ran.status == 0, ran.out + ran.err
    built = run(sys.executable, "-m", "mkdocs", "build", "--strict", cwd=project)
    assert built.status == 0, built.err
    assert list(project.glob("site/**/llms.txt"))


def test_npx_runs_and_cmd_acts_on_none_of_its_arguments(tmp_path):
    need("npx")
    arguments = ["a&b", "c | d", "pkg@^1.2", ">x"]
    write(tmp_path, {"package.json": '{"name": "show", "version": "1.0.0"}'})
    ran = run_process(["npx", "--version", *arguments], cwd=tmp_path, timeout=60)
    assert (ran.status, ran.stderr) == (0, b"")
    assert [path.name for path in tmp_path.iterdir()] == ["package.json"]


def test_a_launcher_hands_on_each_argument_exactly(tmp_path):
    arguments = ["a&b", "c | d", "pkg@^1.2", "<x>", "", "end\\", "two words\\", "k=v;w", "(é)!"]
    launcher = f'@echo off\n"{sys.executable}" "%~dp0show.py" %*\n'
    write(tmp_path, {"show.cmd": launcher, "show.py": "import sys; print(ascii(sys.argv[1:]))"})
    ran = run_process(["./show", *arguments], cwd=tmp_path, timeout=60)
    assert decode_output(ran.stdout).strip() == ascii(arguments)


@pytest.mark.parametrize("name", ["show.cmd", "show.CMD", "show.cmd.", "show.cmd "])
def test_no_spelling_of_a_batch_file_gets_round_the_check(tmp_path, name):
    write(tmp_path, {"show.cmd": "@echo %~1"})
    with pytest.raises(OSError, match=r"would interpret|No such file"):
        run_process([f"./{name}", "a&b"], cwd=tmp_path, timeout=60)


def test_coverage_runs_a_batch_file(make_catalog, tmp_path):
    make_catalog({"refusals/gone.yml": ENTRY})
    write(tmp_path, {"tools/codes.cmd": "@echo off\necho gone\n"})
    ran = refusals("coverage", "--command", r"tools\codes", cwd=tmp_path)
    assert "Documented: 1 of 1 code." in ran.out
    ran = refusals("coverage", "--command", r"""tools\codes '"'""", cwd=tmp_path)
    assert "cmd.exe would interpret" in ran.out + ran.err
