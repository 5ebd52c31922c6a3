"""The functions that a Python script may start with. A script has only those that it calls."""

# A page is made without importing the tool, so we cannot know which of its functions are async or generators.
_WAIT = '''\
def wait(value):
    """Return the result of an async function or a generator."""
    async def finish():
        if inspect.isasyncgen(value):
            return [item async for item in value]
        return await value
    if inspect.isawaitable(value) or inspect.isasyncgen(value):
        value = runner.run(finish())
    return list(value) if isinstance(value, Iterator) else value'''

_CALL = '''\
def call(function, /, *args, **kwargs):
    """Call a tool, and print what it returns or raises."""
    try:
        result = wait(function(*args, **kwargs))
        print("Returned", repr(result))
        return {"outcome": "ok", "result": result}
    except (Exception, SystemExit) as error:
        print("Raised", type(error).__name__, getattr(error, "code", None) or "")
        print(error)
        is_refusal = any(kind.__name__ in REFUSALS for kind in type(error).__mro__)
        return {"outcome": "refused" if is_refusal else repr(error), "result": error}'''

_OPEN_TOOLS = '''\
def open_tools(target):
    """Call a factory, and enter the context manager that it may return."""
    if not callable(target):
        return target
    tools = target()
    if not hasattr(tools, "__aenter__"):
        tools = wait(tools) if inspect.isawaitable(tools) else tools
    if hasattr(tools, "__aenter__"):
        atexit.register(lambda: wait(tools.__aexit__(None, None, None)))
        return wait(tools.__aenter__())
    if hasattr(tools, "__enter__"):
        atexit.register(tools.__exit__, None, None, None)
        return tools.__enter__()
    return tools'''

_AS_REPLY = '''\
def as_reply(reply):
    """Add a tool's result or exception as JSON data."""
    def plain(value):
        if hasattr(value, "tool_result"):
            return value.tool_result(structured=True)["structuredContent"]
        for method in ("model_dump", "isoformat", "decode"):
            if hasattr(value, method):
                return getattr(value, method)()
        if hasattr(value, "_value_"):
            return value.value
        if isinstance(value, Iterable):
            return dict(value) if hasattr(value, "keys") else list(value)
        names = getattr(value, "__match_args__", None) or getattr(value, "__dict__", ())
        if isinstance(value, BaseException):
            names = [name for name in dir(value) if not callable(getattr(value, name, dir))]
        return {name: getattr(value, name) for name in names if name[0] != "_"} or str(value)
    result = reply["result"]
    data = json.dumps(result, default=plain, ensure_ascii=False)
    text = str(result) if isinstance(result, str | BaseException) else data
    return reply | {"text": text, "json": json.loads(data)}'''

_MCP_CALL = '''\
async def call(request):
    """Send a request, and print its result or its error."""
    try:
        result = await request
    except MCPError as error:
        print(f"JSON-RPC error {error.code}: {error.message}")
        return {"outcome": error.code, "status": error.code, "text": error.message, "json": error.data}
    if not isinstance(result, dict):
        result = result.model_dump(mode="json", by_alias=True, exclude_unset=True)
    parts = result.get("content", result.get("contents"))
    text = json.dumps(result) if parts is None else "\\n".join(part.get("text", "") for part in parts)
    print("Error:" if result.get("isError") else "Result:", text)
    data = result.get("structuredContent") or (result.get("_meta") or {}).get("refusals/refusal")
    return {"outcome": "refused" if result.get("isError") else "ok", "text": text, "json": data or parse(text)}'''

_CONNECT = '''\
async def connect(stack, headers):
    """Connect to the server, with these headers in every request."""
    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=60))
    transport = streamable_http_client(os.environ["API_URL"], http_client=http)
    return await stack.enter_async_context(Client(transport, cache=None))'''

_OPEN_SERVER = '''\
def open_server(server, code):
    """Return what a client connects to. Only the SDK's own servers can run in this process."""
    if inspect.isclass(server) or not hasattr(server, "run"):
        server = server()
        code += "()"
    if isinstance(server, MCPServer | Server):
        return server
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return StdioServerParameters(command=sys.executable, args=["-c", code + ".run(show_banner=False)"], env=env)'''

_RUN = '''\
def run(command, stdin=""):
    """Run a command, and print its output."""
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", errors="replace")
    text = done.stdout + done.stderr
    print(f"{text}\\nexit {done.returncode}")
    reply = {"outcome": done.returncode or "ok", "status": done.returncode, "text": text}
    return reply | {"json": parse(done.stdout), "stdout": done.stdout, "stderr": done.stderr}'''

_PARSE = '''\
def parse(text):
    """Return the JSON in a text, or None."""
    try:
        return json.loads(text)
    except ValueError:
        return None'''

_WRITE = '''\
def write(name, text):
    """Write a file into the example's folder."""
    path = Path(tmp, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())'''

_SEARCH = '''\
def search(expression, reply):
    """Return the value of a JMESPath expression, or None if it does not apply to this reply."""
    try:
        return jmespath.search(expression, reply)
    except (ValueError, TypeError):
        return None'''

_ATTEMPTS = '''\
def attempts(count, seconds):
    """Pause between the turns of a loop, and fail after the last."""
    for _ in range(count):
        yield
        time.sleep(seconds)
    raise TimeoutError("gave up waiting")'''

_STEP = """\
def step(name):
    global label
    label = name
    print("==", name)"""

_EXPECT = '''\
def expect(reply, *outcomes):
    """Stop unless the call has ended as it did in the verified run."""
    if reply["outcome"] not in outcomes:
        raise RuntimeError(f"expected {outcomes[0]}, got {reply['outcome']}")'''

_FOUND = """\
def found(value):
    if value in (None, "", []):
        raise LookupError("the reply has nothing to save")
    return value"""

# A format string. The MCP client wraps an exception in one group for each of its own tasks.
LAST_LINES = """\
label = "Start"
try:
    {run_main}
except Exception as error:
    while hasattr(error, "exceptions"):
        error = error.exceptions[0]
    sys.exit(f'Stopped at "{{label}}": {{type(error).__name__}}: {{error}}')"""

# By name. Each stands before those that it calls.
_CHECKS = {"step": _STEP, "expect": _EXPECT, "found": _FOUND}
_SHARED = _CHECKS | {"run": _RUN, "parse": _PARSE, "write": _WRITE, "search": _SEARCH, "attempts": _ATTEMPTS}
FOR_PYTHON = {"call": _CALL, "open_tools": _OPEN_TOOLS, "wait": _WAIT, "as_reply": _AS_REPLY} | _SHARED
FOR_MCP = {"call": _MCP_CALL, "connect": _CONNECT, "open_server": _OPEN_SERVER} | _SHARED

# Each name that a script may use, with the statement that imports it.
_MODULES = ("asyncio", "atexit", "base64", "importlib", "inspect", "json", "os", "re", "site", "subprocess", "sys")
IMPORTS = {name: f"import {name}" for name in (*_MODULES, "tempfile", "time", "httpx2", "jmespath")} | {
    "Iterable": "from collections.abc import Iterable",
    "Iterator": "from collections.abc import Iterator",
    "AsyncExitStack": "from contextlib import AsyncExitStack",
    "Path": "from pathlib import Path",
    "Client": "from mcp import Client",
    "MCPError": "from mcp import MCPError",
    "StdioServerParameters": "from mcp import StdioServerParameters",
    "streamable_http_client": "from mcp.client.streamable_http import streamable_http_client",
    "MCPServer": "from mcp.server import MCPServer",
    "Server": "from mcp.server import Server",
    "Request": "from mcp_types import Request",
    "TypeAdapter": "from pydantic import TypeAdapter",
}
