"""The lint rules about what the tool answers."""

import re
from collections.abc import Iterator

from refusals.catalog.model import Refusal
from refusals.judge.crashes import shows_a_trace
from refusals.judge.replies import describe_reply, is_empty_reply
from refusals.model.calls import Reply, all_replies
from refusals.model.diagnostics import Details, Finding, shortened, warning
from refusals.review.lint.base import LintContext, RecordedReply, for_each_refusal, for_each_reply, not_a_compiler
from refusals.util.json_values import strings_in

_NO_CONTENT = 204
# Each pattern needs the exact form that a program prints, so that prose about such things does not match.
_LEAKS = {
    "an SQL error": (
        r"\b(?:sqlite3|psycopg2?|asyncpg|pymysql|MySQLdb|sqlalchemy|django\.db)\.[\w.]{0,80}(?:Error|Violation)\b",
        r"\b(?:UNIQUE|NOT NULL|FOREIGN KEY|CHECK) constraint failed",
        r"\bviolates (?:unique|not-null|foreign key|check) constraint",
        r"\bSQLSTATE\b|\bSQLITE_[A-Z]{4,}|\bORA-\d{5}\b|\bSQLException\b|\[SQL: ",
        r"\bno such (?:table|column): \w|\b(?:relation|column) \\?\"[\w.]{1,130}\\?\" does not exist",
        r"\bnear \\?\"[^\"\n]{1,100}\": syntax error|\bDuplicate entry '[^\n]{0,200}' for key '",
        r"You have an error in your SQL syntax|\bsyntax error at or near \\?\"",
    ),
    # Not in a URL's path or a request line, not SCIM's /Users/ID, and not a placeholder such as /home/user/.
    "a home path": (
        r"(?:(?<![\w./}>~-])|(?<=file://))(?<!GET |PUT )(?<!POST )(?<!PATCH )(?<!DELETE )/(?:home|Users)/"
        r"(?!(?:user|username|you|me|name)/|\d|[\da-f]{8}-)[\w.-]{1,64}/[\w.]",
        r"(?<![\w./}>~-])/root/[\w.]",
        r"\b[A-Za-z]:\\{1,2}Users\\{1,2}[\w. -]{1,64}\\",
    ),
}
_PATTERNS = {description: re.compile("|".join(patterns)) for description, patterns in _LEAKS.items()}


def find_leak(text: str) -> str | None:
    """Return what `text` leaks, as words for a message, such as "a stack trace". None if it leaks nothing."""
    if shows_a_trace(text):
        return "a stack trace"
    for description, pattern in _PATTERNS.items():
        if pattern.search(text):
            return description
    return None


@for_each_refusal("leaked_internals")
def leak_in_message(entry: Refusal, context: LintContext) -> Iterator[Finding]:
    """Warn if `message` shows a stack trace, an SQL error or a home path."""
    fix = "say what was wrong in the caller's terms, and leave the rest to your logs."
    for variant in entry.variants:
        leak = find_leak(variant.message or "")
        if leak:
            yield warning("leaked_internals", variant.where.at("message"), f"this message shows {leak}", fix)


@for_each_reply("leaked_internals")
def leak_in_reply(recorded: RecordedReply) -> Iterator[Finding]:
    """Warn if a reply shows a stack trace, an SQL error or a home path."""
    entry = recorded.entry
    replies = all_replies(recorded.reply)
    if isinstance(entry, Refusal) and recorded.phase == "before" and find_leak(entry.message or ""):
        # `leak_in_message` reports the reply that has the message.
        replies.pop()
    fix = "make the tool keep it to its logs. If the tool is not yours, hide it with the executor's `redact`."
    for reply in replies:
        leak = find_leak("\n".join([reply.text, *strings_in(reply.json)]))
        if leak:
            yield warning("leaked_internals", recorded.where, f"the recorded reply shows {leak}", fix, _details(reply))


@for_each_reply("empty_answer", only_where=not_a_compiler)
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
