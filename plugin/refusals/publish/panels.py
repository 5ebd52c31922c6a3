"""The boxes of an example on a page: each step's files, call and replies, with what the fix changed marked."""

from collections.abc import Sequence

from markupsafe import Markup
from msgspec import UNSET, Struct

from refusals.calls import Call, Reply
from refusals.catalog import variables
from refusals.publish import highlight, listings, shell
from refusals.publish.example_view import ExampleView, StepView


class FileView(Struct):
    """`whole` is false if `text` is shortened or has control characters spelt out, and so cannot be copied."""

    name: str
    text: str
    whole: bool
    diff: list[tuple[str, str]]


class ReplyView(Struct):
    """`data` is the structured data that came with the words."""

    executor: str
    outcome: str
    status: str
    said: Markup | None
    data: Markup | None


class Panel(Struct):
    note: str | None
    repeat: int
    files: list[FileView]
    kind: str | None
    call: Markup | None
    curl: Markup | None
    replies: list[ReplyView]


class Panels(Struct):
    """`lead_in` is the end of the setup, as far back as each step has a `note` and an `expect`: it makes a point."""

    shared_files: list[FileView]
    shared_setup: list[Panel]
    files: list[FileView]
    setup: list[Panel]
    lead_in: list[Panel]
    before: Panel | None
    readback: Panel | None
    after: list[Panel]
    calls: list[Panel]
    origins: list[str]


def panels(case: ExampleView) -> Panels:
    builder, inputs, own = _Builder(case), _inputs(case), case.example.files
    before = builder.panel(case.before) if case.before else None
    if before:
        before.files[:0] = _files(inputs, {})
    steps = enumerate(case.example.setup, 1)
    folded = max((number for number, step in steps if not (step.note and step.expect)), default=0)
    return Panels(
        shared_files=_files({name: text for name, text in case.shared_files.items() if name not in own}, {}),
        shared_setup=builder.panels(case.shared_setup),
        files=_files({name: text for name, text in own.items() if name not in inputs}, {}),
        setup=builder.panels(case.setup[:folded]),
        lead_in=builder.panels(case.setup[folded:]),
        before=before,
        readback=builder.panel(case.readback) if case.readback else None,
        after=builder.panels(case.after),
        calls=builder.panels(case.calls),
        origins=list(builder.origins.values()),
    )


def _inputs(case: ExampleView) -> dict[str, str]:
    """The example's files that the wrong command names or the fix rewrites: to a linter, they are what is wrong."""
    if not case.before or case.setup or not case.example.files:
        return {}
    named = {*variables.words(case.before.step.run or ()), *(name for move in case.after for name in move.replaced)}
    return {name: text for name, text in case.example.files.items() if name in named - case.before.step.files.keys()}


def _aim(call: Call) -> object:
    if call.run is not None:
        return variables.words(call.run)[:2]
    return call.request.partition("?")[0] if call.request else (call.tool, call.method)


def _counterpart(before: StepView, after: Sequence[StepView]) -> StepView | None:
    """The right call that repeats the wrong one. A different tool is not a change worth marking."""
    same = [move for move in after if _aim(move.step) == _aim(before.step)]
    if same or before.step.tool:
        return same[-1] if same else None
    return next((move for move in reversed(after) if move.step.kind == before.step.kind), None)


class _Builder:
    def __init__(self, case: ExampleView) -> None:
        self.case, self.origins = case, case.origins
        self.marked: dict[int, Markup] = {}
        if case.before and (fixed := _counterpart(case.before, case.after)):
            both = highlight.with_changes(self.call(case.before.sent), self.call(fixed.sent))
            self.marked = {id(case.before): both[0], id(fixed): both[1]}

    def call(self, call: Call) -> Markup:
        return highlight.call_html(listings.of_call(call), self.origins)

    def panels(self, moves: Sequence[StepView]) -> list[Panel]:
        return [self.panel(move) for move in moves]

    def panel(self, move: StepView) -> Panel:
        step, call, curl = move.sent, self.marked.get(id(move)), None
        if step.kind and call is None:
            call = self.call(step)
        if step.request:
            line = shell.curl(step, self.case.public_url, self.case.saved)
            curl = highlight.call_html(listings.Listing("sh", line), self.origins)
        replies = [_reply(executor, reply) for executor, reply in move.replies.items()]
        # Only a refusal is worth showing as each executor words it.
        replies = replies if move is self.case.before else replies[:1]
        return Panel(step.note, step.repeat, _files(step.files, move.replaced), step.kind, call, curl, replies)


def _reply(executor: str, reply: Reply) -> ReplyView:
    parts = listings.of_reply(reply)
    said = highlight.reply_html(parts[0]) if parts else None
    data = highlight.reply_html(parts[1]) if len(parts) > 1 and parts[1].data is not UNSET else None
    return ReplyView(executor, reply.outcome, listings.status_of(reply), said, data)


def _files(files: dict[str, str], replaced: dict[str, str]) -> list[FileView]:
    views = []
    for name, text in files.items():
        shown = listings.readable(text)
        whole = shown == text.rstrip("\n")
        diff = listings.file_diff(replaced[name], text) if name in replaced else []
        views.append(FileView(name, text if whole else shown, whole, diff))
    return views
