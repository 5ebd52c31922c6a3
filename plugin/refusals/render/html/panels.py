"""Lays out an example for templates/example.html: a panel for each step, with its files, call and replies."""

import re
from collections.abc import Sequence

from markupsafe import Markup
from msgspec import Struct

from refusals.catalog import variables
from refusals.catalog.operations import seems_same_operation
from refusals.model import uploads
from refusals.model.calls import Reply, Step
from refusals.model.diagnostics import visible
from refusals.render import code_blocks
from refusals.render.code_blocks import CodeBlock, FileDiffLine
from refusals.render.curl import curl_command
from refusals.render.example_view import ExampleView, FixtureView, JobView, StepView
from refusals.render.html import highlight
from refusals.render.html.file_highlight import file_html, pointed_lines
from refusals.render.run_values import with_run_values
from refusals.render.scripts import Script
from refusals.render.scripts.python_call import PythonCall, python_call
from refusals.util.terminal_text import plain_text

_UNDERLINE = re.compile(r"^[ \t|-]+[~^]", re.MULTILINE)


class FilePanel(Struct):
    """A file that an example writes. `diff` is empty unless it changes an earlier one."""

    name: str
    text: str
    # False if `text` is shortened or has control characters spelled out.
    can_be_copied: bool
    diff: list[FileDiffLine]
    # The lines that the refusal points at.
    marked: frozenset[int] = frozenset()
    is_cut_short: bool = False

    @property
    def html(self) -> Markup:
        """The text, coloured by the file's type."""
        return file_html(self.name, self.text, self.marked)


class ReplyPanel(Struct):
    """One executor's reply to a step. `main` and `structured` are the HTML of its `ReplyBlocks`."""

    executor: str
    outcome: str
    label: str
    status: str
    main: Markup | None
    structured: Markup | None
    # The reply that accepted the job, if this is a job's last reply.
    first_reply: "ReplyPanel | None" = None
    # Its lines must not wrap, or a compiler's `^~~` would point at the wrong place.
    has_underlines: bool = False


class CurlPanel(Struct):
    """An HTTP call as a curl command."""

    html: Markup
    needs_api_url: bool


class StepPanel(Struct):
    """The box for one step. A step that only writes files has no `kind` and no `call`."""

    note: str | None
    repeat: int
    files: list[FilePanel]
    kind: str | None
    call: Markup | None
    curl: CurlPanel | None
    replies: list[ReplyPanel]
    role: str | None = None
    until: str | None = None
    # The call that asks for the job. It stands between the two replies, and has none of its own.
    job: "StepPanel | None" = None
    python: PythonCall | None = None


class FixturePanels(Struct):
    """The files and steps of one fixture."""

    name: str
    files: list[FilePanel]
    setup: list[StepPanel]


class ExamplePanels(Struct):
    """All the panels of one example, in the order of the page."""

    view: ExampleView
    # These five are folded away under "Setup".
    shared_files: list[FilePanel]
    shared_setup: list[StepPanel]
    fixtures: list[FixturePanels]
    files: list[FilePanel]
    folded_setup: list[StepPanel]
    visible_setup: list[StepPanel]
    before: StepPanel | None
    readback: StepPanel | None
    after: list[StepPanel]
    calls: list[StepPanel]
    variable_notes: list[str]
    script: Script | None

    @property
    def setup_may_start_jobs(self) -> bool:
        """Whether to say that the setup waits for its jobs. Its replies are not kept, so we cannot show which."""
        return self.view.config.poll is not None and bool(self.shared_setup or self.view.example.all_setup)

    @property
    def folded_summary(self) -> str:
        """What is folded away, such as "2 steps, 1 file". Empty if nothing is."""
        counts = {
            "step": len(self.shared_setup) + len(self.folded_setup),
            "file": len(self.shared_files) + len(self.files),
        }
        for fixture in self.fixtures:
            counts["step"] += len(fixture.setup)
            counts["file"] += len(fixture.files)
        phrases = []
        for noun, count in counts.items():
            if count == 1:
                phrases.append(f"1 {noun}")
            elif count > 1:
                phrases.append(f"{count} {noun}s")
        return ", ".join(phrases)


def example_panels(view: ExampleView) -> ExamplePanels:
    """Make the panels of an example."""
    script = view.script
    view = with_run_values(view)
    builder = _PanelBuilder(view)
    input_files = _input_files(view) | _uploaded_files(view)
    before = None
    if view.before:
        before = builder.panel(view.before)
        before.files = _file_panels(input_files, {}) + before.files
    folded = _count_folded_steps(view.example.setup)
    shared_files = _without(view.shared_files, view.example.files)
    for fixture in view.fixtures:
        shared_files = _without(shared_files, fixture.files)
    panels = ExamplePanels(
        view=view,
        shared_files=_file_panels(shared_files, {}),
        shared_setup=builder.panels(view.shared_setup),
        fixtures=[builder.fixture_panels(fixture) for fixture in view.fixtures],
        files=_file_panels(_without(view.example.files, input_files), {}),
        folded_setup=builder.panels(view.setup[:folded]),
        visible_setup=builder.panels(view.setup[folded:]),
        before=before,
        readback=builder.panel(view.readback) if view.readback else None,
        after=builder.panels(view.after),
        calls=builder.panels(view.calls),
        variable_notes=[*view.value_notes, *builder.variable_notes.values()],
        script=script,
    )
    _mark_pointed_lines(panels)
    return panels


def _mark_pointed_lines(panels: ExamplePanels) -> None:
    """Mark the lines that the refusal points at, in the last text that each file was given before the wrong call."""
    if panels.before is None:
        return
    files = list(panels.shared_files)
    for step in panels.shared_setup:
        files += step.files
    files += panels.files
    for fixture in panels.fixtures:
        files += fixture.files
        for step in fixture.setup:
            files += step.files
    for step in (*panels.folded_setup, *panels.visible_setup, panels.before):
        files += step.files
    for file in {file.name: file for file in files}.values():
        line_count = len(file.text.removesuffix("\n").split("\n"))
        if file.is_cut_short:
            # Its last two lines are one that may be cut, and the mark that says so.
            line_count -= 2
        pointed = pointed_lines(file.name, _refusal_text(panels.view))
        file.marked = frozenset(number for number in pointed if 1 <= number <= line_count)


def _refusal_text(view: ExampleView) -> str:
    if view.before is None or view.before.reply is None:
        return ""
    return plain_text(view.before.reply.text)


def _without(files: dict[str, str], left_out: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in files.items() if name not in left_out}


def _count_folded_steps(setup: Sequence[Step]) -> int:
    """Count the setup steps to fold away. The last ones stay in view if each has both a `note` and an `expect`."""
    count = len(setup)
    while count and setup[count - 1].note and setup[count - 1].expect:
        count -= 1
    return count


def _input_files(view: ExampleView) -> dict[str, str]:
    """Return the files to show beside the wrong call: those that it or its reply names, or that the fix rewrites.

    For a tool such as a compiler, the mistake is in the file and not in the command. There are none if the example has
    a `setup`, or a fixture with one, which may have changed them.
    """
    if not view.before or view.example.all_setup or not view.example.files:
        return {}
    names = set(variables.split_command(view.before.step.run or ()))
    names.update(name for name in view.example.files if pointed_lines(name, _refusal_text(view)))
    for step_view in view.after:
        names.update(step_view.earlier_files)
    names.difference_update(view.before.step.files)
    return {name: text for name, text in view.example.files.items() if name in names}


def _uploaded_files(view: ExampleView) -> dict[str, str]:
    """Return the example's files that the wrong call uploads. There are none if the setup may have changed them."""
    if not view.before or any(step.files or step.run for step in view.example.all_setup):
        return {}
    step = view.before.step
    names = uploads.files_of(step)
    return {name: text for name, text in view.example.files.items() if name in names and name not in step.files}


def _corrected_call(before: Step, after: Sequence[StepView]) -> StepView | None:
    """Return the right call to compare with the wrong one: the last of those that are most like it."""
    candidates = [view for view in after if seems_same_operation(before, view.step)]
    if before.run is not None:
        # `python a.py` and `python b.py` are the same operation, but the same script is the better comparison.
        start = variables.split_command(before.run)[:2]
        same_start = [view for view in candidates if variables.split_command(view.step.run or ())[:2] == start]
        candidates = same_start or candidates
    # A different tool is not a change worth marking, but a different path or subcommand is.
    if not candidates and not before.tool:
        candidates = [view for view in after if view.step.kind == before.kind]
    if not candidates:
        return None
    return candidates[-1]


class _PanelBuilder:
    """Makes the step panels of one example, and marks what differs between its wrong call and its right one."""

    def __init__(self, view: ExampleView) -> None:
        self._view = view
        self.variable_notes = view.variable_notes()
        # By the `id` of a step's view, because two steps may be equal.
        self._compared_html: dict[int, Markup] = {}
        if view.before:
            self._compare_with_fix(view.before)

    def _compare_with_fix(self, before: StepView) -> None:
        corrected = _corrected_call(before.step, self._view.after)
        if corrected is None:
            return
        wrong = code_blocks.call_block(before.sent)
        right = code_blocks.call_block(corrected.sent)
        wrong_html, right_html = highlight.compared_calls_html(wrong, right, self.variable_notes)
        self._compared_html = {id(before): wrong_html, id(corrected): right_html}

    def panels(self, step_views: Sequence[StepView]) -> list[StepPanel]:
        return [self.panel(step_view) for step_view in step_views]

    def fixture_panels(self, fixture: FixtureView) -> FixturePanels:
        return FixturePanels(fixture.name, _file_panels(fixture.files, {}), self.panels(fixture.setup))

    def panel(self, step_view: StepView) -> StepPanel:
        step = step_view.sent
        return StepPanel(
            note=step.note,
            repeat=step.repeat,
            files=_file_panels(step.files, step_view.earlier_files),
            kind=step.kind,
            call=self._call_html(step_view),
            curl=self._curl_panel(step, self.variable_notes),
            replies=self._reply_panels(step_view),
            role=step.role,
            until=step.until,
            job=self._job_panel(step_view.job) if step_view.job else None,
            python=python_call(step, self._view.config),
        )

    def _job_panel(self, job: JobView) -> StepPanel:
        variable_notes = self.variable_notes | job.variable_notes()
        return StepPanel(
            note=job.note,
            repeat=1,
            files=[],
            kind=job.sent.kind,
            call=highlight.call_html(code_blocks.call_block(job.sent), variable_notes),
            curl=self._curl_panel(job.sent, variable_notes),
            replies=[],
            role=job.sent.role,
            until=job.sent.until,
            python=python_call(job.sent, self._view.config),
        )

    def _call_html(self, step_view: StepView) -> Markup | None:
        if id(step_view) in self._compared_html:
            return self._compared_html[id(step_view)]
        if step_view.sent.kind is None:
            return None
        return highlight.call_html(code_blocks.call_block(step_view.sent), self.variable_notes)

    def _curl_panel(self, step: Step, variable_notes: dict[str, str]) -> CurlPanel | None:
        if not step.request:
            return None
        view = self._view
        command = curl_command(step, view.config.public_url, view.saved, cookies=view.keeps_cookies)
        html = highlight.call_html(CodeBlock("sh", command.text), variable_notes)
        return CurlPanel(html, command.needs_api_url)

    def _reply_panels(self, step_view: StepView) -> list[ReplyPanel]:
        replies = list(step_view.replies.items())
        # Only the refusal is worth showing in the words of each executor.
        if step_view is not self._view.before:
            replies = replies[:1]
        return [_reply_panel(executor, reply) for executor, reply in replies]


def _reply_panel(executor: str, reply: Reply) -> ReplyPanel:
    blocks = code_blocks.reply_blocks(reply)
    return ReplyPanel(
        executor=executor,
        outcome=reply.outcome,
        label=code_blocks.REPLY_LABELS[reply.outcome],
        status=code_blocks.reply_status(reply),
        main=highlight.reply_html(blocks.main) if blocks.main else None,
        structured=highlight.reply_html(blocks.structured) if blocks.structured else None,
        first_reply=_reply_panel(executor, reply.first_reply) if reply.first_reply else None,
        has_underlines=_UNDERLINE.search(plain_text(reply.text)) is not None,
    )


def _file_panels(files: dict[str, str], earlier_files: dict[str, str]) -> list[FilePanel]:
    panels = []
    for name, text in files.items():
        diff = []
        if name in earlier_files:
            diff = code_blocks.file_diff(earlier_files[name], text)
        shown = code_blocks.readable(text)
        whole = visible(plain_text(text).rstrip("\n"))
        if shown == text.rstrip("\n"):
            panels.append(FilePanel(name, text, can_be_copied=True, diff=diff))
        else:
            panels.append(FilePanel(name, shown, can_be_copied=False, diff=diff, is_cut_short=shown != whole))
    return panels
