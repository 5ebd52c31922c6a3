"""Groups the defects that are the same problem, so that each problem is reported once."""

import itertools
from collections.abc import Iterable

from msgspec import Struct

from refusals.authoring.drafts.message_templates import fits
from refusals.authoring.drafts.observation import ObservedRefusal
from refusals.authoring.drafts.template_merging import similarity
from refusals.authoring.probe.defects import DefectKind, TrialDefect
from refusals.authoring.probe.routes import operation_name

# How alike the words of one refusal must be. A shared code is evidence too, and so is a template that fits both.
_MIN_SIMILARITY = 0.7
_MIN_SIMILARITY_WITH_EVIDENCE = 0.4


class DefectGroup(Struct):
    """Defects that are one problem. For an undocumented refusal, `refusal` has a template that fits every member."""

    members: list[TrialDefect]
    refusal: ObservedRefusal | None = None

    def try_add(self, candidate: TrialDefect) -> bool:
        """Add a defect of the same category unless it is a refusal in other words. Tell whether it was added."""
        if self.refusal and candidate.defect.refusal:
            merged = self._merge_if_same_refusal(self.refusal, candidate.defect.refusal)
            if merged is None:
                return False
            self.refusal = merged
        self.members.append(candidate)
        return True

    def _merge_if_same_refusal(self, current: ObservedRefusal, new: ObservedRefusal) -> ObservedRefusal | None:
        merged = current.merged_with(new)
        fits_already = merged is current
        has_evidence = fits_already or current.codes or current.guess.code
        threshold = _MIN_SIMILARITY_WITH_EVIDENCE if has_evidence else _MIN_SIMILARITY
        if similarity(current.template, new.template) < threshold:
            return None
        if fits_already:
            return current
        messages = [member.defect.refusal.message for member in self.members if member.defect.refusal]
        if all(fits(merged.template, message) for message in (*messages, new.message)):
            return merged
        return None


def group_defects(defects: Iterable[TrialDefect]) -> list[DefectGroup]:
    """Put each defect into the first group that takes it, or else into a new one."""
    by_category: dict[object, list[DefectGroup]] = {}
    for found in defects:
        groups = by_category.setdefault(_category(found), [])
        for group in groups:
            if group.try_add(found):
                break
        else:
            groups.append(DefectGroup([found], found.defect.refusal))
    return list(itertools.chain.from_iterable(by_category.values()))


def _category(found: TrialDefect) -> object:
    """Return a value that is equal for two defects if they can be in one group."""
    defect = found.defect
    refusal = defect.refusal
    if refusal:
        return defect.kind, refusal.codes or refusal.guess.code, refusal.reply.status, refusal.reply.channel
    if defect.kind is DefectKind.CRASH:
        # One exception may have many wordings, and a bare 500 many causes.
        return defect.kind, defect.exception or defect.label, operation_name(found.trial.original_step)
    return defect.kind, defect.label, found.trial.executor
