"""The lint rules about one recorded reply."""

from collections.abc import Iterator

from refusals.catalog.model import Refusal
from refusals.judge.replies import describe_reply, is_empty_reply
from refusals.model.calls import Reply, all_replies
from refusals.model.diagnostics import Details, Finding, shortened, warning
from refusals.review.lint.base import RecordedReply
from refusals.review.lint.leaks import find_leak
from refusals.util.json_values import strings_in

_NO_CONTENT = 204


def leak_in_reply(recorded: RecordedReply) -> Iterator[Finding]:
    """Warn if a reply shows a stack trace, an SQL error or a home path."""
    entry = recorded.entry
    replies = all_replies(recorded.reply)
    if isinstance(entry, Refusal) and recorded.phase == "before" and find_leak(entry.message or ""):
        # `wording_rules.leak_in_message` reports the reply that has the message.
        replies.pop()
    fix = "make the tool keep it to its logs. If the tool is not yours, hide it with the executor's `redact`."
    for reply in replies:
        leak = find_leak("\n".join([reply.text, *strings_in(reply.json)]))
        if leak:
            yield warning("leaked_internals", recorded.where, f"the recorded reply shows {leak}", fix, _details(reply))


def empty_refusal(recorded: RecordedReply) -> Iterator[Finding]:
    """Warn if the tool refuses the wrong call with no message, unless the entry's `headers` say what is wrong."""
    entry = recorded.entry
    if isinstance(entry, Refusal) and entry.headers and recorded.reply.channel == "http":
        return
    if recorded.phase == "before" and is_empty_reply(recorded.reply):
        fix = "make the tool say what was wrong: a status alone does not tell the caller what to change."
        details = _details(recorded.reply)
        yield warning("empty_refusal", recorded.where, "the tool refuses with no message", fix, details)


def empty_answer(recorded: RecordedReply) -> Iterator[Finding]:
    """Warn if the last step of `after` gets an empty reply, and has no `expect` to show that this is right."""
    step = recorded.step
    if recorded.phase != "after" or step is None or step is not recorded.example.after[-1]:
        return
    # 204 is HTTP's way to say that the reply is empty on purpose.
    if step.expect or recorded.reply.status == _NO_CONTENT:
        return
    if is_empty_reply(recorded.reply):
        message = "the last `after` answers with nothing, as a call that had no effect would"
        fix = "add an `expect`, or end with a call that shows the result."
        yield warning("empty_answer", recorded.where, message, fix, _details(recorded.reply))


def _details(reply: Reply) -> Details:
    return (("reply", shortened(describe_reply(reply), lines=12, characters=800)),)
