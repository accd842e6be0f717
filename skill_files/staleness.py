"""`skillforge stale`: which skills are out of date, and why. No model is called."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

from ..sources.folders import folder_digest
from ..sources.read import Reader, is_local
from ..support.errors import BadInput, Unavailable
from ..support.progress import Stage
from ..support.settings import Settings
from .drift import CurrentDocs, Reason, drift
from .provenance import Docs, docs_of, locate
from .records import Provenance, Verdicts, now
from .skill import Skill, find_skills
from .standing import standing

DEFAULT_MAX_AGE_DAYS = 90
_UNPROVEN = ("verdict", "no-verdict", "source-never-read")
_UNKNOWN = ("unreachable", "unreadable")


@dataclass(frozen=True)
class Freshness:
    name: str
    path: Path
    reasons: list[Reason]

    @property
    def is_unsure(self) -> bool:
        return any(reason.kind in _UNKNOWN for reason in self.reasons)

    @property
    def status(self) -> Literal["fresh", "stale", "unknown"]:
        """Without its docs, only a change that was seen makes a skill stale."""
        known = [
            r
            for r in self.reasons
            if r.kind not in _UNKNOWN and not (self.is_unsure and r.kind.startswith(_UNPROVEN))
        ]
        return "stale" if known else "unknown" if self.is_unsure else "fresh"


class Inspector:
    """Checks skills, reading each source at most once."""

    def __init__(
        self,
        settings: Settings,
        given: Sequence[str | Path] = (),
        max_age: float = DEFAULT_MAX_AGE_DAYS,
    ) -> None:
        self._settings, self._given, self._max_age = (
            settings,
            [str(source) for source in given],
            max_age,
        )
        self._reader = Reader(settings)
        self._docs: dict[tuple[Docs, frozenset[str]], CurrentDocs] = {}
        self._digests: dict[str, str] = {}

    def docs_of(self, folder: Path, provenance: Provenance) -> Docs:
        return docs_of(folder, provenance, self._given, self._settings)

    def read(self, docs: Docs, never_read: frozenset[str] = frozenset()) -> CurrentDocs:
        if (docs, never_read) not in self._docs:
            try:
                corpus = docs.read(self._reader)
            except (
                Unavailable
            ):  # a source that is down makes the skill unknown; a mistyped one is an error
                corpus = self._reader.read(
                    optional=[*docs.required, *docs.optional], notes=docs.notes
                )
            self._docs[docs, never_read] = CurrentDocs(corpus, never_read)
        return self._docs[docs, never_read]

    def check(self, folder: Path) -> Freshness:
        if self._given:
            self.read(Docs(required=tuple(self._given)))
        try:
            skill, provenance = Skill.load(folder), Provenance.load(folder)
            return Freshness(
                skill.name,
                folder,
                [
                    *self._from_docs(folder, skill, provenance),
                    *self._from_verdict(folder, skill, provenance),
                ],
            )
        except BadInput as error:
            return Freshness(folder.name, folder, [Reason("unreadable", None, str(error))])

    def _from_docs(self, folder: Path, skill: Skill, provenance: Provenance) -> list[Reason]:
        docs = self.docs_of(folder, provenance)
        if not docs:
            return [Reason("unreachable", None, "no docs are known for it; give --docs")]
        if (
            not self._given
            and provenance.content == skill.hash
            and self._are_untouched(folder, provenance)
        ):
            return []
        current = self.read(docs, provenance.never_read)
        corpus = current.corpus
        reasons = [
            Reason("unreachable", None, f"{entry.source}: {entry.reason}")
            for entry in corpus.unread
        ]
        reasons += [
            Reason(
                "source-never-read", None, f"{address} could not be read when the skill was written"
            )
            for address in sorted(provenance.never_read)
            if not self._given
        ]
        if corpus.missed and not provenance.sections:
            reasons.append(
                Reason("unreachable", None, f"the docs were not read in full: {corpus.missed[0]}")
            )
        return reasons + list(drift(skill, current, provenance)) if corpus.pages else reasons

    def _are_untouched(self, folder: Path, provenance: Provenance) -> bool:
        """Whether every source is a local one whose files are byte for byte as they were."""
        for source in provenance.sources:
            path = locate(source, folder)
            if not is_local(path) or not source.digest or not Path(path).exists():
                return False
            if path not in self._digests:
                self._digests[path] = folder_digest(Path(path))
            if self._digests[path] != source.digest:
                return False
        return bool(provenance.sources)

    def _from_verdict(self, folder: Path, skill: Skill, provenance: Provenance) -> list[Reason]:
        verdicts = Verdicts.load(folder)
        if not verdicts.results and not provenance.sources:
            return []  # a hand-written skill that was never measured has no verdict to go stale
        found = standing(folder, skill, provenance, verdicts, self._settings)
        reasons = [Reason(found.kind, None, found.problem)] if found.problem else []
        if found.result and found.result.verdict in ("inconclusive", "superfluous"):
            reasons = []  # rewriting from the same docs would change neither
        if found.result and (age := now() - found.result.measured_at) >= timedelta(
            days=self._max_age
        ):
            reasons.append(Reason("verdict-old", None, f"its verdict is {age.days} days old"))
        return reasons


def stale(
    path: str | Path,
    *,
    docs: Sequence[str | Path] = (),
    max_age: float = DEFAULT_MAX_AGE_DAYS,
    settings: Settings | None = None,
) -> list[Freshness]:
    """The state of each skill at or under `path`."""
    inspector, folders = Inspector(settings or Settings.load(), docs, max_age), find_skills(path)
    stage, reports = Stage("Checking skills", len(folders) * (len(folders) > 1)), []
    for folder in folders:
        reports.append(inspector.check(folder))
        if stage.total:
            stage.advance()
    return reports
