"""Writes an entry's examples for its Markdown version, as blocks that the caller joins with blank lines."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from refusals.catalog import variables
from refusals.catalog.model import Entry, Refusal
from refusals.model.calls import Reply, Step
from refusals.model.sending import body_type
from refusals.render import code_blocks
from refusals.render.code_blocks import CodeBlock, FileDiffLine, readable
from refusals.render.example_view import ExampleView
from refusals.render.markdown.commonmark import code, escape_outside_code, fenced
from refusals.render.markdown.replies import ReplyShortener
from refusals.render.proof import example_exception
from refusals.render.site_content import SiteContent, unescape_braces
from refusals.render.site_urls import Urls, markdown_path, script_path
from refusals.render.steps import Purpose, StepView, headers_written
from refusals.render.wordings import Wording, headline

# An agent may otherwise copy an id or a reference from an example into its own call.
_EXAMPLE_VALUES = "(use your own values)"
_SHARED = (Purpose.SHARED_SETUP, Purpose.FIXTURE)


def examples_blocks(content: SiteContent, entry: Entry, urls: Urls | None) -> Iterator[str]:
    """Yield the Markdown of each example. With `urls`, each links to its script. Some blocks may be empty."""
    views = content.example_views(entry)
    if not views:
        if entry.skip:
            yield "## No example"
            yield escape_outside_code(entry.skip)
        return
    shortener = None
    shown_wordings = []
    if isinstance(entry, Refusal):
        shown_wordings = headline(entry).wordings
        shortener = ReplyShortener(content.catalog, entry)
    writer = _ExampleWriter(shortener, for_guide=urls is None)
    for view in views:
        yield _heading(view, len(views))
        # The guide reads only recordings, so it cannot tell whether an example that has none was run.
        if urls or view.verification.outcome not in ("passed", "unverified"):
            yield escape_outside_code(example_exception(view.verification))
        if view.example.status:
            yield f"Status: {view.example.status}"
        # Without a reply, nothing else would show which of the wordings is this example's.
        has_reply = view.wrong_call is not None and view.wrong_call.reply is not None
        if view.wording not in shown_wordings or not has_reply:
            yield from wording_blocks(view.wording)
        yield from writer.blocks(view.with_run_values)
        if urls and view.script and view.script.code:
            path = script_path(entry, view.number, view.script.language)
            yield f"[Script]({urls.link_to(path, markdown_path(entry))})"


def wording_blocks(wording: Wording) -> Iterator[str]:
    """Yield the Markdown of a `message` and a `contains`."""
    if wording.message:
        yield from labelled_code("Message", [CodeBlock("text", unescape_braces(wording.message))])
    if wording.contains:
        yield from labelled_code("The reply contains", [CodeBlock("text", text) for text in wording.contains])


def labelled_code(label: str, blocks: Sequence[CodeBlock], note: str | None = None) -> Iterator[str]:
    """Yield a label with its code: all on one line if the code allows, and otherwise with each block in a fence."""
    note = escape_outside_code(note or "")
    texts = [block.compact.removesuffix("\n") for block in blocks]
    if not texts or not all(map(_fits_in_a_line, texts)):
        yield f"{label}: {note}".strip()
        yield from (fenced(block.compact, block.language) for block in blocks)
        return
    line = f"{label}: {' and '.join(map(code, texts))}"
    if note:
        line += f" ({note})"
    yield line


def _fits_in_a_line(text: str) -> bool:
    """A code span loses line breaks, and the white space at its ends."""
    return bool(text) and "\n" not in text and text == text.strip()


def _heading(view: ExampleView, example_count: int) -> str:
    heading = "## Example"
    if view.example.title:
        heading += f": {escape_outside_code(view.example.title)}"
    elif example_count > 1:
        heading += f" {view.number}"
    return f"{heading} {_EXAMPLE_VALUES}"


class _ExampleWriter:
    """Writes the calls and replies of one entry's examples. `shortener` is None for a topic."""

    def __init__(self, shortener: ReplyShortener | None, for_guide: bool) -> None:
        self._shortener = shortener
        self._for_guide = for_guide
        self._shown_polls: list[Step] = []
        self._shown_notes: set[str] = set()

    def blocks(self, view: ExampleView) -> Iterator[str]:
        """Yield the example without the steps that it shares with others."""
        if view.example.given_fixtures:
            yield "Given: " + ", ".join(code(fixture.name) for fixture in view.example.given_fixtures)
        for step_view in view.steps:
            if step_view.purpose not in _SHARED and view.is_worth_showing(step_view):
                yield from self._step_blocks(view, step_view)
        notes = [note for note in view.variable_notes().values() if note not in self._shown_notes]
        self._shown_notes.update(notes)
        yield " ".join(map(escape_outside_code, notes))

    def _step_blocks(self, view: ExampleView, step_view: StepView) -> Iterator[str]:
        step = step_view.step
        if not step_view.label:
            yield from _file_blocks(step.files, {})
            return
        calls = [self._call_block(view, step_view.sent)] if step.kind else []
        if step.files:
            yield from labelled_code(_label(step_view), [], step.note)
            yield from _file_blocks(step.files, step_view.earlier_files)
            yield from (fenced(call.compact, call.language) for call in calls)
        else:
            yield from labelled_code(_label(step_view), calls, step.note)
        yield _waiting_line(step)
        if step_view.reply is None:
            return
        if step_view.reply.first_reply:
            yield from self._reply_blocks(step_view.reply.first_reply)
        if step_view.job:
            yield from self._poll_blocks(view, step_view.job)
        yield from self._reply_blocks(step_view.reply)

    def _poll_blocks(self, view: ExampleView, poll: StepView) -> Iterator[str]:
        if poll.step in self._shown_polls:
            yield f"{_label(poll)}, as above."
            return
        self._shown_polls.append(poll.step)
        yield from labelled_code(_label(poll), [self._call_block(view, poll.sent)], poll.step.note)
        unknown = [name for name in poll.step.save if name not in poll.saved]
        notes = [f"{code(variables.as_written(name))} is {code(poll.step.save[name])} above." for name in unknown]
        yield " ".join([*notes, _waiting_line(poll.step)])

    def _call_block(self, view: ExampleView, sent: Step) -> CodeBlock:
        # An agent knows the type of a JSON body or a form, unless the example is about that header.
        if self._for_guide and "content-type" not in dict(headers_written(view.example, view.config.credentials)):
            implied = ("Content-Type", body_type(sent))
            sent = structs.replace(sent, headers=dict(item for item in sent.headers.items() if item != implied))
        return self._spaced(code_blocks.call_block(sent))

    def _reply_blocks(self, reply: Reply) -> Iterator[str]:
        label = code_blocks.REPLY_LABELS[reply.outcome]
        status = code_blocks.reply_status(reply)
        if status:
            label += f" ({status})"
        shown = reply
        if self._shortener and reply.outcome == "refused":
            shown = self._shortener.shorten(reply)
        if shown != reply:
            label += ", in part"
        blocks = code_blocks.reply_blocks(shown)
        if blocks.main is None:
            yield f"{label}: no output."
            return
        present = [self._spaced(block) for block in (blocks.main, blocks.structured) if block is not None]
        yield from labelled_code(label, [CodeBlock(block.language, readable(block.compact)) for block in present])

    def _spaced(self, block: CodeBlock) -> CodeBlock:
        """A published file keeps the spaces of the page's JSON, because checkers such as afdocs compare the two."""
        if self._for_guide:
            return block.without_spaces()
        return block


def _label(view: StepView) -> str:
    step = view.step
    label = escape_outside_code(view.label)
    if step.role:
        label += f", as {code(step.role)}"
    if view.is_signed:
        label += ", which must be signed"
    if step.repeat > 1:
        label += f", sent {step.repeat:,} times"
    return label


def _waiting_line(step: Step) -> str:
    if step.until is None:
        return ""
    return f"Sent again until {code(step.until)} is true."


def _file_blocks(files: dict[str, str], earlier_files: dict[str, str]) -> Iterator[str]:
    for name, text in files.items():
        diff = []
        # A file of a line or two is clearer whole.
        if name in earlier_files and text.count("\n") > 2:
            diff = code_blocks.file_diff(earlier_files[name], text)
        if diff:
            yield f"Change {code(name)}:"
            yield fenced(readable("\n".join(map(_diff_line, diff))), "diff")
        else:
            yield f"File {code(name)}:"
            yield fenced(readable(text))


def _diff_line(line: FileDiffLine) -> str:
    if line.sign == "@":
        return "@@"
    return line.sign + line.text
