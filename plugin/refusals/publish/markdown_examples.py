"""Writes an example for the Markdown version of its entry, as blocks that the caller joins with blank lines."""

from collections.abc import Iterator, Sequence

from refusals.calls import Reply, Step
from refusals.publish import code_blocks
from refusals.publish.code_blocks import FileDiffLine, readable
from refusals.publish.commonmark import code, escape_outside_code, fenced
from refusals.publish.example_view import ExampleView, JobView, StepView
from refusals.publish.site_content import unescape_braces
from refusals.publish.wordings import Wording


def example_blocks(view: ExampleView, example_count: int) -> Iterator[str]:
    """Yield the Markdown of one of an entry's `example_count` examples. Some blocks may be empty."""
    yield _heading(view, example_count)
    if view.example.status:
        yield f"Status: {code_blocks.http_status(view.example.status)}"
    yield from wording_blocks(view.wording)
    if view.fixtures:
        yield "Given: " + ", ".join(code(fixture.name) for fixture in view.fixtures)
    yield from _file_blocks(view.example.files, {})
    for number, step_view in enumerate(view.setup, 1):
        yield from _step_blocks(f"Setup step {number}", step_view)
    if view.before:
        yield from _step_blocks("Wrong call", view.before)
    # A readback that saves a variable is shown too, because a later call needs it.
    if view.readback and (view.shows_landed or view.readback.step.save):
        yield from _step_blocks("Read back", view.readback)
    yield from _phase_blocks("Right call", view.after)
    yield from _phase_blocks("Call", view.calls)
    yield "\n".join(f"- {escape_outside_code(note)}" for note in view.variable_notes().values())
    yield " ".join(map(escape_outside_code, view.verification.sentences))


def wording_blocks(wording: Wording) -> Iterator[str]:
    """Yield the Markdown of a `message` and a `contains`."""
    if wording.message:
        yield "Message:"
        yield fenced(unescape_braces(wording.message))
    if wording.contains:
        yield "The reply contains:"
        yield from map(fenced, wording.contains)


def _heading(view: ExampleView, example_count: int) -> str:
    if view.example.title:
        return f"## Example: {escape_outside_code(view.example.title)}"
    if example_count > 1:
        return f"## Example {view.number}"
    return "## Example"


def _phase_blocks(label: str, step_views: Sequence[StepView]) -> Iterator[str]:
    """Steps are numbered only if there are several."""
    if len(step_views) == 1:
        yield from _step_blocks(label, step_views[0])
        return
    for number, step_view in enumerate(step_views, 1):
        yield from _step_blocks(f"{label} {number}", step_view)


def _step_blocks(label: str, step_view: StepView) -> Iterator[str]:
    step = step_view.step
    yield _label_line(label, step, step.note)
    yield from _file_blocks(step.files, step_view.earlier_files)
    if step.kind:
        yield _call_block(step_view.sent)
    yield _waiting_line(step)
    if step_view.reply is None:
        return
    if step_view.reply.first_reply:
        yield from _reply_blocks(step_view.reply.first_reply)
    if step_view.job:
        yield from _job_blocks(step_view.job)
    yield from _reply_blocks(step_view.reply)


def _job_blocks(job: JobView) -> Iterator[str]:
    yield _label_line("Then ask for the job", job.sent, note=None)
    yield _call_block(job.sent)
    yield f"{escape_outside_code(job.note)} {_waiting_line(job.sent)}".strip()


def _label_line(label: str, step: Step, note: str | None) -> str:
    if step.role:
        label += f", as {code(step.role)}"
    if step.repeat > 1:
        label += f", sent {step.repeat:,} times"
    if note:
        return f"{label}: {escape_outside_code(note)}"
    return f"{label}:"


def _waiting_line(step: Step) -> str:
    if step.until is None:
        return ""
    return f"Sent again until {code(step.until)} is true."


def _call_block(step: Step) -> str:
    call = code_blocks.call_block(step)
    return fenced(call.compact, call.language)


def _reply_blocks(reply: Reply) -> Iterator[str]:
    label = code_blocks.REPLY_LABELS[reply.outcome]
    status = code_blocks.reply_status(reply)
    if status:
        label += f" ({status})"
    blocks = code_blocks.reply_blocks(reply)
    if blocks.main is None:
        yield f"{label}: no output."
        return
    yield f"{label}:"
    for block in (blocks.main, blocks.structured):
        if block is not None:
            yield fenced(readable(block.compact), block.language)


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
