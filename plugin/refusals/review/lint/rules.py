"""The list of lint rules."""

from refusals.review.lint import catalog_rules, example_rules, reply_rules, wording_rules
from refusals.review.lint.applicability import may_be_problem_details, not_a_compiler
from refusals.review.lint.base import for_catalog, for_each_entry, for_each_refusal, for_each_reply

# Warnings that point to the same place are shown in this order. Several rules may share a code.
RULES = (
    for_catalog("shared_code", catalog_rules.shared_code),
    for_catalog("shell_operator", catalog_rules.shell_operator_in_settings),
    for_catalog("unmatched_source", catalog_rules.unmatched_source),
    for_catalog("banned_word", wording_rules.banned_word_in_shared_steps),
    for_each_entry("banned_word", wording_rules.banned_word),
    for_each_refusal("no_why", wording_rules.no_why),
    for_each_refusal("no_procedure", wording_rules.no_procedure),
    for_each_refusal("no_fix", wording_rules.no_fix),
    for_each_refusal("too_many_fixes", wording_rules.too_many_fixes),
    for_each_refusal("landed_unstated", wording_rules.landed_unstated).only_where(not_a_compiler),
    for_each_refusal("bare_message", wording_rules.bare_message, reads_recordings=True).only_where(not_a_compiler),
    for_each_refusal("too_long", wording_rules.too_long_for_an_agent),
    for_each_refusal("too_long", wording_rules.too_long_why),
    for_each_refusal("leaked_internals", wording_rules.leak_in_message),
    for_each_refusal("field_name", wording_rules.field_name).only_where(may_be_problem_details),
    for_each_entry("shell_operator", example_rules.shell_operator_in_example),
    for_each_refusal("contains_echo", example_rules.contains_echo),
    for_each_refusal("never_repeated", example_rules.never_repeated),
    for_each_reply("leaked_internals", reply_rules.leak_in_reply),
    for_each_reply("empty_refusal", reply_rules.empty_refusal),
    for_each_reply("empty_answer", reply_rules.empty_answer).only_where(not_a_compiler),
)

# These checks need a live server, so `verify` makes them. A user ignores them like any other rule.
VERIFY_CODES = frozenset({"breaks_output_schema", "error_in_success", "unlisted_tool"})
