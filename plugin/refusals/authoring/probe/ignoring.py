"""Names each defect, and leaves out those that `--ignore` names."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from refusals.authoring.probe.defects import DefectKind, TrialDefect
from refusals.authoring.probe.routes import operation_name
from refusals.model.diagnostics import NOWHERE, Finding, warning


def names_of(found: TrialDefect) -> list[str]:
    """Return the names that cover a defect. The first is the one that its diagnostic shows."""
    kind = found.defect.kind
    code = "call_broken" if kind in (DefectKind.CRASH, DefectKind.WRONG_ARGUMENTS) else kind.name.lower()
    subjects = [operation_name(found.trial.original_step)]
    refusal = found.defect.refusal
    if refusal:
        subjects = [*(refusal.codes or [refusal.guess.code]), *subjects]
    return [*(f"{code}:{subject}" for subject in subjects if subject), code]


def without_ignored(defects: Sequence[TrialDefect], patterns: Sequence[str]) -> list[TrialDefect]:
    """Return the defects that no pattern covers."""
    return [found for found in defects if not any(_covers(pattern, found) for pattern in patterns)]


def unused_ignores(defects: Sequence[TrialDefect], patterns: Sequence[str]) -> Iterator[Finding]:
    """Yield a warning for each pattern that covers none of the defects."""
    for pattern in patterns:
        if not any(_covers(pattern, found) for found in defects):
            fix = "remove it, or copy the `name` that a diagnostic shows."
            yield warning("unused_ignore", NOWHERE, f'--ignore "{pattern}" matches no diagnostic', fix)


def _covers(pattern: str, found: TrialDefect) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in names_of(found))
