"""Writes an example for the Markdown version of its entry, as blocks that the caller joins with blank lines."""

from collections.abc import Iterator, Sequence

from refusals.calls import Reply
from refusals.publish import code_blocks
from refusals.publish.code_blocks import FileDiffLine, readable
from refusals.publish.commonmark import code, escape_outside_code, fenced
from refusals.publish.example_view import ExampleView, StepView


def example_blocks(view: ExampleView, example_count: int) -> Iterator[str]:
    """Yield the Markdown of one of an entry's `example_count` examples. Some blocks may be empty."""
    yield _heading(view, example_count)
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
    if step.repeat > 1:
        label += f", sent {step.repeat:,} times"
    if step.note:
        yield f"{label}: {escape_outside_code(step.note)}"
    else:
        yield f"{label}:"
    yield from _file_blocks(step.files, step_view.earlier_files)
    if step.kind:
        call = code_blocks.call_block(step_view.sent)
        yield fenced(call.compact, call.language)
    if step_view.reply:
        yield from _reply_blocks(step_view.reply)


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
