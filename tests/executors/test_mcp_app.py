"""The `app` key of `mcp`. tests/cases/mcp-app has the crashes, the hang and the size limit."""

import shutil

import pytest

from kit import CASES, refusals, write

pytestmark = pytest.mark.slow

FAST_SERVER = """
    from contextlib import asynccontextmanager

    from fastmcp import FastMCP

    from shop_server import buy

    @asynccontextmanager
    async def lifespan(server):
        print("starting", end="")
        yield

    server = FastMCP("shop", lifespan=lifespan, tools=[buy])
"""


def test_each_kind_of_server_replies_as_a_command_does(tmp_path):
    shutil.copy(CASES / "mcp-app/shop_server.py", tmp_path)
    catalog = """
        title: Shop
        executors:
          command: {uses: mcp, command: "${python} ${catalog}/../shop_server.py"}
          sdk: {uses: mcp, app: "shop_server:server"}
          low: {uses: mcp, app: "shop_server:low_level"}
          fast: {uses: mcp, app: "fast_server:server"}
    """
    entry = """
        title: Sold out
        code: null
        contains: No café left.
        executor: [command, sdk, low, fast]
        setup: {tool: buy, args: {item: café}}
        before: {tool: buy, args: {item: café}}
        after: {tool: buy, args: {item: pen}, expect: {that: "text == 'Sold.'"}}
    """
    write(tmp_path, {"fast_server.py": FAST_SERVER, "catalog/catalog.yml": catalog, "catalog/refusals/out.yml": entry})
    report = refusals("verify", "--format", "json", cwd=tmp_path).json
    assert [example["outcome"] for example in report["examples"]] == ["passed"] * 4, report["diagnostics"]


def test_the_sdk_is_loaded_before_the_fork_and_mistakes_are_reported(tmp_path):
    server = """
        import os, sys
        from contextlib import asynccontextmanager

        from mcp.server import MCPServer

        server = MCPServer("s")
        number = 7

        @server.tool()
        def worker():
            return os.getppid()

        @asynccontextmanager
        async def fail(server):
            raise OSError("no database")
            yield

        def pick():
            choice = open("choice").read()
            if choice == "import":
                import missing_library
            return {"number": number, "lifespan": MCPServer("s", lifespan=fail), "server": server}[choice]
    """
    files = {"s.py": server, "catalog/catalog.yml": "title: S\nexecutors: {s: {uses: mcp, app: 's:pick'}}"}
    for index, choice in enumerate(["server", "server", "import", "number", "lifespan"]):
        step = "{tool: worker, expect: {contains: show the reply}}"
        files[f"catalog/topics/t{index}.yml"] = f"title: T\nfiles: {{choice: {choice}}}\ncalls: {step}"
    write(tmp_path, files)
    ran = refusals("verify", "--jobs", "1", cwd=tmp_path)
    output = ran.out + ran.err
    workers = [line.split()[-1] for line in output.splitlines() if "= reply:" in line]
    assert len(workers) == 2, output
    assert workers[0] == workers[1]
    assert "No module named 'missing_library'" in output
    assert "s:pick returned int, which is not an MCP server" in output
    assert "OSError: no database" in output


COUNTING_SERVER = """
    import sys

    import mcp
    from mcp.server import MCPServer

    server = MCPServer("s")

    @server.tool()
    def count():
        mcp.calls = getattr(mcp, "calls", 0) + 1
        return f"call {mcp.calls}, preloaded {sys.had_sdk_at_fork}"
"""
NOTE_SDK_AT_FORK = """
    import os, sys

    os.register_at_fork(before=lambda: setattr(sys, "had_sdk_at_fork", "mcp" in sys.modules))
"""


def test_the_first_example_has_the_sdk_preloaded_too_and_its_changes_to_it_reach_no_other(tmp_path):
    files = {
        "s.py": COUNTING_SERVER,
        "catalog/startup/sitecustomize.py": NOTE_SDK_AT_FORK,
        "catalog/catalog.yml": "executors: {s: {uses: mcp, app: 's:server', env: {PYTHONPATH: '${catalog}/startup'}}}",
    }
    step = "{tool: count, expect: {contains: 'call 1, preloaded True'}}"
    for number in range(4):
        files[f"catalog/topics/t{number}.yml"] = f"title: T\ncalls: {step}"
    write(tmp_path, files)
    report = refusals("verify", "--jobs", "1", "--format", "json", cwd=tmp_path).json
    assert [example["outcome"] for example in report["examples"]] == ["passed"] * 4, report["diagnostics"]


@pytest.mark.parametrize(
    ("first_line", "keys"),
    [
        ("import os; os.environ['FASTMCP_STRICT_INPUT_VALIDATION'] = 'true'", ""),
        ("", ", files: {.env: FASTMCP_STRICT_INPUT_VALIDATION=true}"),
    ],
)
def test_fastmcp_gets_its_settings_in_every_example(tmp_path, first_line, keys):
    server = f"{first_line}\nfrom fastmcp import FastMCP\ndef double(n: int): ...\nserver = FastMCP(tools=[double])"
    files = {"s.py": server, "catalog/catalog.yml": f"executors: {{s: {{uses: mcp, app: 's:server'{keys}}}}}"}
    for name, value in {"a": "3", "b": "'3'", "c": "3"}.items():
        files[f"catalog/topics/{name}.yml"] = f"title: T\ncalls: {{tool: double, args: {{n: {value}}}}}"
    write(tmp_path, files)
    report = refusals("verify", "--jobs", "1", "--format", "json", cwd=tmp_path).json
    assert [example["outcome"] for example in report["examples"]] == ["passed", "failed", "passed"]


def test_an_app_that_is_slow_to_import_is_told_of_start_timeout(tmp_path):
    settings = "executors: {s: {uses: mcp, app: 's:server', start_timeout: 2}}"
    files = {"s.py": "import time; time.sleep(600)", "catalog/catalog.yml": settings}
    write(tmp_path, files | {"catalog/topics/a.yml": "title: T\ncalls: {tool: a}"})
    (error,) = refusals("verify", "--format", "json", cwd=tmp_path).json["diagnostics"]
    assert "raise the executor's `start_timeout`" in error["fix"]
