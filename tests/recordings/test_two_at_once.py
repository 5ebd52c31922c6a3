"""Two runs that record in one checkout lose nothing."""

import json
import subprocess
import sys

import pytest

from kit import refusals, wait_for
from refusals.catalog.user_files import locked

pytestmark = pytest.mark.slow

ENTRY = """
    title: T
    contains: No such file
    retry: never
    examples:
      - before: sh -c 'touch ${catalog}/ran-a; mkdir a/b'
      - before: sh -c 'touch ${catalog}/ran-c; mkdir c/d'
"""


def test_shards_take_turns_and_keep_each_others_examples(make_catalog):
    folder = make_catalog({f"refusals/e{number}.yml": ENTRY for number in range(10)})
    command = [sys.executable, "-m", "refusals", "verify", "--record", "--catalog", folder, "--shard"]
    # Both have read the empty folder before either may write.
    with locked(folder):
        shards = [subprocess.Popen([*command, shard], stdout=subprocess.DEVNULL) for shard in ("1/2", "2/2")]
        wait_for(lambda: len(list(folder.glob("ran-*"))) == 2, "the examples")
        with pytest.raises(subprocess.TimeoutExpired):
            shards[0].wait(2)
        assert not (folder / "replies").exists()
    assert [shard.wait(60) for shard in shards] == [0, 0]
    recordings = [json.loads(path.read_text()) for path in folder.glob("replies/refusal/*")]
    assert [len(recording["examples"]) for recording in recordings] == [2] * 10
    assert "0 files changed" in refusals("verify", "--record", "--catalog", folder).out
