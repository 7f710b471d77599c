"""Which earlier blockers the present content has to answer for. They follow their text, under any name."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal

from harnessctl.changes.delta import paths_in
from harnessctl.dossier.visible import Side
from harnessctl.findings.failures import Work, test_of
from harnessctl.findings.lineage import Lineage
from harnessctl.findings.marks import (
    branch_marks,
    day_marks,
    edit_marks,
    file_marks,
    fix_marks,
    has_files_of,
    has_part_of,
    has_work_of,
    is_telling,
    marks_of,
    text_marks,
    version_marks,
)
from harnessctl.findings.merging import plain
from harnessctl.findings.texts import (
    Texts,
    WordIndex,
    likeness,
    line_counts,
    line_hashes,
    occurrences,
    present_name,
)
from harnessctl.ledger.entries import Entry, Fixed, Raised, Refuted, Snapshot
from harnessctl.ledger.ledger import Ledger
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS, Council, CouncilType
from harnessctl.records.evidence import FAILING_TEST, LISTED_FAILURES
from harnessctl.records.findings import Finding, Fix

# held: the faulty text is there, and no fix is. fixed: so is the fix.
# gone: this line of work had the text, and may only have reworded it.
# alike: other work had the same text in other surroundings, or beside some of the same files.
State = Literal["held", "fixed", "gone", "alike"]

_SAME_SURROUNDINGS = 0.5
# A common line may mark any number. One run's failures share their marks, and must all fit.
_NEWEST_PER_MARK = 2 * LISTED_FAILURES


@dataclass(frozen=True)
class Blocker:
    # At its place in the present text; it has no line if the text has gone.
    finding: Finding
    state: State
    # Every time that it held up some content, oldest first.
    raised: tuple[Raised, ...]

    @property
    def is_proven(self) -> bool:
        """It has survived an examiner, so only a change can clear it."""
        return self.state != "alike" and any(entry.finding.examined for entry in self.raised)

    def was_upheld_on(self, content: str, tree: str | None = None) -> bool:
        upheld = (entry for entry in self.raised if entry.finding.examined or entry.finding.check)
        return any(entry.content == content and tree in (None, entry.tree) for entry in upheld)


@dataclass(frozen=True, kw_only=True)
class FindingHistory:
    ledger: Ledger
    texts: Texts
    council: Council
    epic_id: str | None
    subject: str
    content: str
    # Those that this line of work has met before.
    followed: Collection[str]
    # For the default branch and releases: when its base passed. Blockers found since may be anywhere in it.
    landed_since: str | None = None
    # Whether a file is this project's to answer for.
    covers: Callable[[str], bool] = lambda _: True
    # The checks alone could not tell a fix that is undone from one that is reworded.
    has_examiner: bool = True
    lineage: Lineage = field(default_factory=Lineage)
    passed_tests: Collection[str] = ()
    _snapshots: dict[str, list[Snapshot]] = field(default_factory=dict, init=False)

    def blockers(self) -> list[Blocker]:
        self._snapshots.clear()  # The ledger may have grown.
        files, lines = self._marks
        same_files = self._marked(files)
        days = self.ledger.marked("blockers", day_marks(self.landed_since) if self.landed_since else ())
        names = {
            *self.followed,
            *same_files,
            *self._marked(
                [*lines, *fix_marks(self._changed), *branch_marks(self.lineage.branch, self.lineage.source)]
            ),
        }
        found = (
            self._blocker(name, name in same_files, lines) for name in sorted(names.union(*days.values()))
        )
        return list(filter(None, found))

    def snapshot(self, content: str, at: str) -> Snapshot | None:
        """As it was read by then. The same content can be read again on another base."""
        if content not in self._snapshots:
            self._snapshots[content] = self.ledger.about(content, Snapshot)
        return next((each for each in reversed(self._snapshots[content]) if each.at <= at), None)

    def record_raised(self, finding: Finding, tree: str | None) -> None:
        in_documents = not self.council.judges_change or finding.path in self.texts.documents
        here, there = (len(self._found(finding, [finding.path], side)) for side in _sides(finding))
        brought = not (finding.check or in_documents) and here > there
        # A check finds its own again, unless it depends on the results that it is given.
        is_filed = finding.check in (None, FAILING_TEST)
        follows_work = is_filed and not (brought or in_documents)
        raised = Raised(
            topic=finding.id,
            finding=finding.model_copy(update={"demoted": None, "waived": False, "status": "open"}),
            council=self.council.type,
            epic_id=self.epic_id,
            content=self.content,
            tree=tree,
            head=self.lineage.head,
            branch=self.lineage.branch,
            event=self.lineage.event,
            by_job=self.lineage.by_job,
            in_documents=in_documents,
            brought=brought,
            edits=self._edit_marks if follows_work else [],
            versions=version_marks(self.texts) if follows_work or finding.check == FAILING_TEST else [],
        )
        self.ledger.add(raised)
        if is_filed:
            self.ledger.mark("blockers", marks_of(raised, self.texts), finding.id)

    def record_closed(self, finding: Finding, raised: Collection[Raised] = ()) -> None:
        about = {"topic": finding.id, "council": self.council.type, "by_job": self.lineage.by_job}
        if finding.fix:
            self.ledger.mark("blockers", fix_marks([finding.fix.path]), finding.id)
        if finding.status == "fixed":
            self.ledger.add(
                Fixed(
                    **about,
                    content=self.content,
                    subject=self.subject,
                    fix=finding.fix,
                    mends=[entry.at for entry in raised],
                    same_files=[entry.at for entry in raised if has_files_of(entry, self._marks[1])],
                    came_before=[entry.at for entry in raised if self.lineage.is_before(entry)],
                    head=self.lineage.lasting_head,
                    branch=self.lineage.branch,
                    event=self.lineage.event,
                )
            )
        else:
            is_old = finding.stands and finding.weight is not None and finding.weight.origin == "existing"
            self.ledger.add(
                Refuted(
                    **about,
                    reason=finding.demoted or finding.follow_up or "",
                    evidence=finding.fix,
                    old_file=self._file_before(finding.path) if is_old else None,
                )
            )

    def fix_at(self, path: str, proof: Finding | None) -> Fix:
        """With no `proof`, the fix is the file itself or its mode."""
        fix = Fix(path=path, mode=self.texts.mode(path))
        if proof:
            counts = line_counts(self.texts.shown(path, "head")[0])
            fix.side, fix.lines = proof.side, {line: counts[line] for line in line_hashes(proof.quoted_lines)}
        return fix

    def _marked(self, marks: Iterable[str]) -> set[str]:
        return {
            name
            for names in self.ledger.marked("blockers", marks).values()
            for name in islice(dict.fromkeys(reversed(names)), _NEWEST_PER_MARK)
        }

    def _blocker(self, name: str, shares_a_file: bool, lines: frozenset[str]) -> Blocker | None:
        raised: list[Raised] = []
        fixes: list[Fixed] = []
        entries = self.ledger.about(name, Entry)
        for entry in entries:
            if isinstance(entry, Fixed | Refuted) and not self.lineage.believes(entry, raised):
                continue
            if isinstance(entry, Raised) and self._is_owed_here(entry):
                raised, fixes = [*raised, entry], []
            elif isinstance(entry, Fixed) and self._is_same_kind(entry.council):
                fixes.append(entry)
            elif isinstance(entry, Refuted) and self._is_same_kind(entry.council):
                raised = (
                    [] if raised and self._holds(entry, raised[-1]) else list(map(self._in_doubt, raised))
                )
        if not raised:
            return None
        if raised[-1].finding.check == FAILING_TEST:
            return self._failed_test(raised, [entry for entry in entries if isinstance(entry, Fixed)], lines)
        is_followed = name in self.followed and self._still_concerns(raised[-1])
        is_followed = is_followed and not all(map(self.lineage.is_before, reversed(raised)))
        is_closed = any(fixed.subject == self.subject and self.lineage.has(fixed) for fixed in fixes)
        gone = Blocker(raised[-1].finding.model_copy(update={"line": None}), "gone", tuple(raised))
        if raised[-1].finding.check:
            return gone if is_followed and not is_closed else None
        versions = {(entry.finding.path, entry.finding.quote): entry for entry in raised}
        is_related = is_followed or shares_a_file or any(has_work_of(entry, lines) for entry in raised)
        grounds = [*(each.fix for each in fixes), *(e.evidence for e in entries if isinstance(e, Refuted))]
        is_undone = self.has_examiner and any(map(self._undoes, filter(None, grounds)))
        places = [
            place
            for entry in reversed(versions.values())
            for place in self._places(entry, is_related=is_related, is_undone=is_undone)
        ]
        state, finding = min(
            places, key=lambda place: place[0] != "held", default=("gone", raised[-1].finding)
        )
        # What this work broke may lie in another project.
        if not (is_related or is_undone or name in self.followed or self.covers(finding.path)):
            return None
        if state == "gone":
            is_owed = is_followed or (self._may_have_landed(raised[-1]) and not fixes)
            return gone if is_owed and not is_closed else None
        # A script that passed points to no text, so it answers only for the content that it ran on.
        if any(self._is_in_place(each.fix) if each.fix else each.content == self.content for each in fixes):
            state = "fixed"
        return Blocker(finding, state, tuple(raised))

    def _failed_test(self, raised: list[Raised], fixes: list[Fixed], lines: frozenset[str]) -> Blocker | None:
        passes = test_of(raised[-1].finding) in self.passed_tests
        work = Work(
            lineage=self.lineage, epic_id=self.epic_id, content=self.content, marks=lines, passes=passes
        )
        unmended = work.unmended(raised, fixes)
        # The default branch must not refuse a skip that its pull request was allowed.
        is_followed = raised[0].topic in self.followed and not self.lineage.lasting_head
        is_mended_here = is_followed and any(fixed.subject == self.subject for fixed in fixes)
        if not (unmended or is_mended_here or any(map(work.watches, raised))):
            return None
        finding = (unmended or raised)[-1].finding.model_copy(update={"line": None})
        return Blocker(finding, "gone" if unmended else "fixed", tuple(unmended or raised))

    def _may_have_landed(self, raised: Raised) -> bool:
        """A deletion that is older than the base shows on neither side."""
        then = raised.finding
        is_deletion = self.landed_since is not None and then.side == "base" and raised.brought
        return is_deletion and not self._found(then, [present_name(self.texts, then.path)], "head")

    def _holds(self, refuted: Refuted, raised: Raised) -> bool:
        is_as_old = refuted.old_file in (None, self._file_before(raised.finding.path))
        return is_as_old and (refuted.evidence is None or self._is_in_place(refuted.evidence))

    def _in_doubt(self, raised: Raised) -> Raised:
        """Examiners have differed on it, so other content than it was upheld on gets a new ruling."""
        finding = raised.finding.model_copy(update={"examined": False})
        return raised if raised.content == self.content else raised.model_copy(update={"finding": finding})

    def _file_before(self, path: str) -> str:
        return fingerprint(self.texts.raw(present_name(self.texts, path), "base"))

    def _is_same_kind(self, council: CouncilType) -> bool:
        return COUNCILS[council].judges_change == self.council.judges_change

    def _is_owed_here(self, raised: Raised) -> bool:
        if raised.finding.check not in (None, FAILING_TEST):
            return raised.council == self.council.type
        # The light council is not shown the tasks that a finding on the plan is about.
        is_too_early = (raised.council, self.council.type) == ("plan_council", "light_council")
        return self._is_same_kind(raised.council) and not is_too_early

    def _still_concerns(self, raised: Raised) -> bool:
        """A branch can carry unrelated changes in turn. An epic or the default branch carries all."""
        if self.epic_id or self.landed_since or raised.finding.check:
            return True
        has_gone = self.texts.mode(raised.finding.path) is None
        may_be_renamed = has_gone and any(not delta.old for delta in self.texts.changed)
        if raised.finding.path in self._changed or may_be_renamed:
            return True
        then = self.snapshot(raised.content, raised.at)
        return then is None or not self._changed.isdisjoint(then.lines)

    def _places(
        self, raised: Raised, *, is_related: bool, is_undone: bool
    ) -> Iterator[tuple[State, Finding]]:
        """`is_related`: this is the work that it was raised on, or has a file or most edits of that work.

        `is_undone`: it takes out a fix, or what refuted the finding.
        """
        then, texts = raised.finding, self.texts
        own, (side, other_side) = present_name(texts, then.path), _sides(then)
        if raised.in_documents:
            is_same_epic = self.epic_id is not None and raised.epic_id == self.epic_id
            paths = [*texts.documents, *[own] * is_same_epic]
            found, before = self._found(then, paths, side), []
            is_related = is_related or own in texts.documents
        else:
            found, before = (
                self._found(then, [own, *self._words.may_hold(then.quote, each)], each)
                for each in (side, other_side)
            )
        if then.side == "base":
            # A copy that is commented out does not restore it.
            opening = plain("".join(then.quoted_lines[:1]))
            before = [now for now in before if plain("".join(now.quoted_lines)).startswith(opening)]
        found.sort(key=lambda now: (now.path != own, -likeness(then, now)))
        same, same_before = (
            [now for now in each if likeness(then, now) >= _SAME_SURROUNDINGS] for each in (found, before)
        )
        is_new = len(found) > len(before)
        # Otherwise the text is at fault only together with that work's edits.
        stands_alone = raised.brought or (then.weight is not None and then.weight.origin == "existing")
        is_in_place = bool(found) and found[0].path == own and then.side == "head"
        is_known_fault = (
            stands_alone and same and (len(same) > len(same_before) or self._has_landed(same[0], own))
        )
        is_copied = (raised.brought or raised.in_documents) and is_new and is_telling(then.quote)
        if is_related and found and (is_in_place or is_new or len(same) > len(same_before)):
            yield "held", found[0] if is_in_place else (same or found)[0]
        elif same and (is_known_fault or (is_undone and is_in_place)):
            yield "held", same[0]
        elif is_copied or (is_in_place and has_part_of(raised, self._marks[1])):
            yield "alike", found[0]
        elif stands_alone and self.landed_since and then.side == "head" and texts.mode(own) is None:
            # It was found on an older branch, and the file may have been renamed since that left.
            elsewhere = self._found(then, texts.holding(max(then.quote.split("\n"), key=len).strip()), "head")
            yield from (
                ("alike", now) for now in elsewhere if likeness(then, now) == 1 and is_telling(then.quote)
            )

    def _has_landed(self, now: Finding, own: str) -> bool:
        return self.landed_since is not None and (now.path, now.side) == (own, "head")

    def _found(self, finding: Finding, paths: Iterable[str], side: Side) -> list[Finding]:
        return [now for path in dict.fromkeys(paths) for now in occurrences(finding, self.texts, path, side)]

    def _is_in_place(self, fix: Fix) -> bool:
        path = present_name(self.texts, fix.path)
        return self.texts.mode(path) == fix.mode and self._has_lines(fix, path, "head")

    def _undoes(self, fix: Fix) -> bool:
        was_there = fix.path in self._changed and self._has_lines(fix, fix.path, "base")
        return was_there and not self._is_in_place(fix)

    def _has_lines(self, fix: Fix, path: str, side: Side) -> bool:
        """Whole lines are counted, so neither a twin elsewhere nor a commented-out copy passes for it."""
        now = line_counts(self.texts.shown(path, side)[0])
        return all(
            now[line] <= then if fix.side == "base" else now[line] >= then for line, then in fix.lines.items()
        )

    @cached_property
    def _marks(self) -> tuple[list[str], frozenset[str]]:
        paths = [*(delta.path for delta in self.texts.changed), *self.texts.documents]
        return file_marks(self.texts, paths), frozenset(text_marks(self.texts))

    @cached_property
    def _edit_marks(self) -> list[str]:
        return edit_marks(self.texts)

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(self.texts)

    @cached_property
    def _changed(self) -> set[str]:
        return set(paths_in(self.texts.changed))


def _sides(finding: Finding) -> tuple[Side, Side]:
    """Where its quote is a fault, and where it is none. For deleted text, that is the base."""
    return ("base", "head") if finding.side == "base" else ("head", "base")
