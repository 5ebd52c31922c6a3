"""Steps and replies: what is sent to a tool, and what comes back."""

import enum
import shlex
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, field

from refusals.model import limits
from refusals.model.diagnostics import NOWHERE, Location
from refusals.model.keys import as_data, declared_keys, key
from refusals.util.json_values import to_json, to_text

T = TypeVar("T")

# A list that the user may also write as its single item.
Many = Annotated[tuple[T, ...], Meta(extra={"many": True})]
# `check` names a function in `catalog.values.CHECKS`.
Words = Annotated[str, Meta(extra={"check": "words"})]
Expression = Annotated[str, Meta(extra={"check": "expression"})]
Command = Annotated[str | tuple[str, ...], Meta(extra={"check": "command"})]
Files = Annotated[dict[str, str], key("File name to text. Written into the example's folder first.", check="files")]
Parameters = dict[str, str | tuple[str, ...] | None]
_BASIC_AUTH = "user:password, sent as the Authorization header. null removes that header."
BasicAuth = Annotated[str | UnsetType | None, key(_BASIC_AUTH, check="login", keeps_null=True)]

# The MCP methods that can give the result of a task.
TASK_METHODS = ("tasks/result", "tasks/get")
_HTTP = ("request", "graphql")
_REQUEST = ("request",)
_MCP = ("tool", "method", "resource")


class Upload(Struct, frozen=True, kw_only=True):
    """A file in a step's `multipart`."""

    noun: ClassVar[str] = "a file of `multipart`"

    file: Annotated[Words, key("A path from the example's folder, or under ${catalog}.")]
    type: Annotated[Words | None, key("Its media type. Default: guessed from its name.")] = None
    filename: Annotated[str | None, key("The name that the server is told. Default: the file's.")] = field(
        default=None, name="name"
    )


class Call(Struct, frozen=True, kw_only=True):
    """One thing that an executor sends to a tool. One of the keys that are marked `is_kind` is set.

    Only `graphql` may have another beside it: a `request`, which says where it goes.
    """

    tool: Annotated[Words | None, key("The tool to call.", is_kind=True)] = None
    method: Annotated[Words | None, key("An MCP method, such as tools/list.", is_kind=True)] = None
    resource: Annotated[Words | None, key("The URI of an MCP resource to read.", is_kind=True)] = None
    graphql: Annotated[
        Words | None, key("A GraphQL document, sent to the step's `request` or the executor's `url`.", is_kind=True)
    ] = None
    request: Annotated[str | None, key("An HTTP method and a path: POST /docs.", is_kind=True, check="request")] = None
    run: Annotated[Command | None, key("A local command, run with no shell. A list is argv.", is_kind=True)] = None
    args: Annotated[
        dict[str, Any] | list[Any] | str,
        key("The arguments. A list is positional.", check="args", goes_with=("tool", "method"), variables="typed"),
    ] = {}
    variables: Annotated[
        dict[str, Any], key("The variables of a GraphQL document.", goes_with=("graphql",), variables="typed")
    ] = {}
    headers: Annotated[dict[str, str | None], key("HTTP headers. One set to null is left out.", goes_with=_HTTP)] = {}
    basic_auth: Annotated[str | UnsetType | None, key(_BASIC_AUTH, check="login", keeps_null=True, goes_with=_HTTP)] = (
        UNSET
    )
    query: Annotated[Parameters, key("The query string's parameters.", goes_with=_HTTP)] = {}
    json: Annotated[
        Any,
        key(
            "A JSON request body. With `graphql`, its other members.",
            goes_with=_HTTP,
            one_of="body",
            variables="typed",
        ),
    ] = UNSET
    form: Annotated[Parameters | None, key("A URL-encoded request body.", goes_with=_REQUEST, one_of="body")] = None
    body: Annotated[str | None, key("A request body, sent as written.", goes_with=_REQUEST, one_of="body")] = None
    body_file: Annotated[
        Words | None,
        key(
            "A file to send as the body: in the example's folder, or under ${catalog}.",
            goes_with=_REQUEST,
            one_of="body",
        ),
    ] = None
    multipart: Annotated[
        dict[str, str | Upload | tuple[str | Upload, ...] | None] | None,
        key("A multipart form: field to text, to {file, type, name}, or to a list.", goes_with=_REQUEST, one_of="body"),
    ] = None
    stdin: Annotated[str | None, key("The command's standard input.", goes_with=("run",), variables="none")] = None
    role: Annotated[
        Words | None,
        key("The executor's role to make the call in.", goes_with=(*_HTTP, *_MCP), variables="none"),
    ] = field(default=None, name="as")

    @property
    def kind(self) -> str | None:
        """Which of `CALL_KINDS` this call is. None for a step that only writes files."""
        for declared in _KIND_KEYS:
            if declared.value_in(self) is not None:
                return declared.name
        return None

    @property
    def is_http(self) -> bool:
        """Whether it is sent as an HTTP request of its own."""
        return self.request is not None or self.graphql is not None


# A call or a step, for a function that returns the same class that it is given.
AnyCall = TypeVar("AnyCall", bound=Call)
_KIND_KEYS = tuple(declared for declared in declared_keys(Call) if declared.is_kind)
CALL_KINDS = tuple(declared.name for declared in _KIND_KEYS)


class Expect(Struct, frozen=True, kw_only=True):
    """What must be true of a reply."""

    contains: Annotated[Many[Words], key("Text that the reply's text must contain.")] = ()
    lacks: Annotated[Many[Words], key("Text that the reply's text must not contain.")] = ()
    status: Annotated[int | None, key("The HTTP status, exit code or JSON-RPC error code.", variables="none")] = None
    that: Annotated[Expression | None, key("An expression that must be true.", variables="none")] = None
    json: Annotated[
        Any,
        key("The reply's JSON. Objects may have more members; lists match in length and order.", variables="typed"),
    ] = UNSET
    where: Location = NOWHERE


class Step(Call, frozen=True, kw_only=True):
    """A call as an example writes it, with files to write before it and what to check and save after it."""

    files: Files = {}
    save: Annotated[dict[str, Expression], key("Variable name to an expression over the reply.")] = {}
    expect: Annotated[Expect | None, key("What must be true of the reply.")] = None
    until: Annotated[
        Expression | None,
        key("An expression. The step is sent again until it is true, within the executor's `timeout`."),
    ] = None
    repeat: Annotated[int, Meta(ge=1), key("How many times to send it.", limit=limits.REPEAT)] = 1
    note: Annotated[str | None, key("A sentence for the page.", prose=True)] = None
    where: Location = NOWHERE


class Cause(enum.Enum):
    """Why a call is broken. Code decides by this, and never by the words of `Reply.reason`."""

    # Any executor.
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    TOO_DEEP = "too_deep"
    # The tool's process died, an MCP tool raised an exception, or the executor itself did.
    CRASH = "crash"
    # It ended as a refusal does, but its output is a stack dump or a wrapped exception.
    CRASH_DUMP = "crash_dump"
    # A step's `until` did not become true in time.
    ENDLESS_WAIT = "endless_wait"
    # The executor's `poll` could not ask how the job has ended.
    POLL_FAILED = "poll_failed"
    # An expression reads `xml`, and the reply's XML declares entities or passes a limit.
    UNREADABLE_XML = "unreadable_xml"
    # The executor cannot send `args` of this type, such as a list to an MCP tool. The tool was not called.
    UNSUPPORTED_ARGS = "unsupported_args"

    # Commands and Python functions.
    PROGRAM_NOT_FOUND = "program_not_found"
    # An interpreter started, and could not find the script or module that it was given.
    NOT_RUN = "not_run"
    # The program did not start for another reason, such as its permissions or a missing working folder.
    CANNOT_RUN = "cannot_run"
    UNKNOWN_TOOL = "unknown_tool"
    # The arguments do not fit the signature of the Python function.
    WRONG_ARGUMENTS = "wrong_arguments"
    # An exception class or an exit code that is not in the executor's `refuses_with`.
    NOT_IN_REFUSES_WITH = "not_in_refuses_with"
    # An exit code other than 0, 1 and 2, on an executor that is not `cli` and so cannot list more.
    OTHER_EXIT_CODE = "other_exit_code"
    # `refuses_with` has a name that is not an exception class. This is found as the executor starts.
    INVALID_REFUSES_WITH = "invalid_refuses_with"

    # HTTP and MCP servers.
    NO_ANSWER = "no_answer"
    SERVER_ERROR = "server_error"
    REDIRECT = "redirect"
    # The executor's `auth` raised an exception, or did not return.
    AUTH_FAILED = "auth_failed"
    # A JSON-RPC error.
    PROTOCOL_ERROR = "protocol_error"
    # The MCP server asked the client for more input.
    INPUT_REQUIRED = "input_required"
    # The MCP server answered 401 or 403, below JSON-RPC.
    HTTP_DENIED = "http_denied"
    # The MCP server has made a task of the call, and its result has not been read.
    UNFINISHED_TASK = "unfinished_task"


class Reply(Struct, frozen=True, omit_defaults=True):
    """What came back from a call.

    For a broken call, `reason` says why in words, and `cause` says it as data. The built-in executors always set
    both, and a user's own executor may leave `cause` out. Only the HTTP and MCP executors set `channel`.

    Where the executor's `poll` has followed a job, this is the job's last reply, and `first_reply` is the one that
    accepted it.

    For an HTTP body that is not text, `binary` is its type and size, which pages and recordings show as its text.

    For an MCP refusal, `breaks_output_schema` says how its structured content does not fit the tool's output schema,
    and `has_our_meta` that our runtime or a generated module has made it.

    For a reply with no status, `flagged` says whether the tool itself marked it as an error, by raising or with
    `isError`. `refused_if` changes only the outcome. It is None where a recording does not say.

    `is_graphql` marks the reply to a `graphql` step. One that `stays_open` is the first events of a stream.
    """

    outcome: Literal["ok", "refused", "broken"]
    text: str = ""
    json: Any = None
    status: int | None = None
    headers: dict[str, str] = {}
    stdout: str | None = None
    stderr: str | None = None
    reason: str | None = None
    channel: Literal["http", "tool", "protocol"] | None = None
    cause: Cause | None = None
    first_reply: "Reply | None" = None
    binary: str | None = None
    breaks_output_schema: str | None = None
    has_our_meta: bool = False
    flagged: bool | None = None
    is_graphql: bool = False
    stays_open: bool = False


def zero_or_one(step: Step | None) -> tuple[Step, ...]:
    """Return an optional step as a tuple of steps."""
    # Where a required step is missing, the reader has put empty text.
    if not step:
        return ()
    return (step,)


def all_replies(reply: Reply) -> list[Reply]:
    """Return the reply that accepted a job, if there was one, and then the last reply."""
    if reply.first_reply is None:
        return [reply]
    return [reply.first_reply, reply]


def command_text(stdout: str, stderr: str) -> str:
    """Return a command's `Reply.text`: its standard output, and then its standard error from the start of a line."""
    if stdout and stderr and not stdout.endswith("\n"):
        return f"{stdout}\n{stderr}"
    return stdout + stderr


def call_target(call: Call) -> Any:
    """Return the value of the key that gives the call its kind, such as the tool's name. None if it has no kind."""
    for declared in _KIND_KEYS:
        target = declared.value_in(call)
        if target is not None:
            return target
    return None


def describe_call(call: Call) -> str:
    """Write a call in a few lines, for a diagnostic."""
    if isinstance(call.run, tuple):
        return shlex.join(call.run)
    if call.is_http:
        return _describe_request(call)
    name = to_text(call_target(call) or "")
    if call.args:
        return f"{name} {to_text(call.args)}"
    return name


def _describe_request(call: Call) -> str:
    lines = [text.strip() for text in (call.request, call.graphql) if text]
    if call.variables:
        lines.append(f"variables {to_text(call.variables)}")
    for name, value in call.headers.items():
        if value is not None:
            lines.append(f"{name}: {value}")
    if call.basic_auth:
        lines.append(f"basic_auth {call.basic_auth}")
    if call.role:
        lines.append(f"as {call.role}")
    if call.query:
        lines.append(f"query {to_text(call.query)}")
    if call.form:
        lines.append(f"form {to_text(call.form)}")
    if call.multipart:
        lines.append(f"multipart {to_text(as_data(call.multipart))}")
    if call.body_file:
        lines.append(f"body_file {call.body_file}")
    if call.json is not UNSET:
        lines.append(to_json(call.json))
    if call.body:
        lines.append(call.body)
    return "\n".join(lines)
