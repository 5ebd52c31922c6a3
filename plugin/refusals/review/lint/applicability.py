"""Says which entries a rule means something for. `rules.py` passes these functions to `Rule.only_where`."""

from refusals.catalog.model import Entry, Refusal
from refusals.review.lint.base import LintContext


def not_a_compiler(entry: Entry, context: LintContext) -> bool:
    """False for a compiler's or a linter's refusal: it applies nothing, names its line, and is silent on success."""
    return entry.id not in context.from_compilers


def may_be_problem_details(entry: Entry, context: LintContext) -> bool:
    """False for a refusal that only commands give, and that has no `status` or `type`. RFC 9457 is about HTTP."""
    if not isinstance(entry, Refusal) or entry.type or any(variant.status for variant in entry.variants):
        return True
    if entry.examples:
        return not all(example.before and example.before.run for example in entry.examples)
    settings = context.catalog.settings
    names = entry.executor or settings.executor or settings.executors
    configs = [config for name, config in settings.executors.items() if name in names]
    return not configs or not all(config.runs_commands for config in configs)
