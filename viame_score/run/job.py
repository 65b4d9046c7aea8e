"""One method's sequences, and the passes that workers make over them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from viame_score.core import threads
from viame_score.core.account import Account
from viame_score.core.errors import InputError, Note, RepeatedIds, SeveralVideos, quoted
from viame_score.core.formats import described, is_path
from viame_score.core.names import DIRECTIONS, SIDES
from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings
from viame_score.formats.headings import plain
from viame_score.inputs.pairing import SequenceInput, pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input
from viame_score.run.batches import BatchInput, deal, or_in_halves
from viame_score.run.workers import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.notes import said_once
from viame_score.scene.side import class_of

# Takes the items, a title and their number, and gives the items back.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
# Takes a batch and `rules`. What it gives back has `diagnostics`.
Work = Callable[..., Any]

CLUSTER_WORKERS = 8  # a guess, so that a small job still spreads


def no_progress(items: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Job:
    name: str
    batches: list[BatchInput]
    rules: Rules  # as the inputs settled them
    notes: Sequence[Note | str]  # on their pairing, and their fit
    file_accounts: Mapping[str, Account]  # by side
    workers: Workers
    progress: Progress
    # Pairs the inputs anew, looking inside every file for its videos.
    looking_inside: Callable[[], Job] = field(repr=False)
    diagnostics: InputDiagnostics | None = None  # once the first pass has read the files

    @classmethod
    def of(
        cls,
        name: str,
        computed: Input,
        truth: Input | None,
        rules: Rules,
        workers: Workers,
        progress: Progress,
        look_inside: bool = False,
    ) -> Job:
        """Pair the inputs into sequences, and deal those into batches."""
        if workers.scheduler:  # its workers have working folders of their own
            computed, truth = _absolute(computed), _absolute(truth)
        again = partial(cls.of, name, computed, truth, rules, workers, progress, look_inside=True)
        pairing, rules = pair_inputs(computed, truth, rules, look_inside)
        batches = deal(pairing.sequences, CLUSTER_WORKERS if workers.scheduler else threads.count())
        return cls(name, batches, rules, pairing.notes, pairing.accounts, workers, progress, again)

    @property
    def sequences(self) -> list[SequenceInput]:
        return [sequence for batch in self.batches for sequence in batch.sequences]

    @property
    def files(self) -> list[Path]:
        """Every file that is read, with those that go with one, such as YOLO's labels."""
        sources = [source for sequence in self.sequences for source in sequence.sources]
        return [file for source in sources for file in (*source.files, *source.sidecars)]

    def at(self, threshold: float | None) -> Job:
        settings = replace(self.rules.settings, threshold=threshold)
        return replace(self, rules=replace(self.rules, settings=settings))

    def accounts(self, parts: Iterable[Mapping[str, Account]]) -> dict[str, Account]:
        """Add up the batches' accounts. Stop if no table has a heading that `--columns` names."""
        parts, settings = list(parts), self.rules.settings
        totals = {side: Account.total(part[side] for part in parts) for side in SIDES}
        headings = {
            plain(h)
            for total in totals.values()
            for h in (*total.unused, *(h for _, h in total.columns))
        }
        for role, heading in settings.column_names:
            # One file of settings serves every command, so it may name a truth's columns.
            may_be_truths = (
                not headings or role == "count" or (settings.line and role in DIRECTIONS)
            )
            if may_be_truths and not any(sequence.truth for sequence in self.sequences):
                continue
            if heading and plain(heading) not in headings:
                raise InputError(
                    f"No table has the column {quoted(heading)}, which --columns gives for {role}."
                )

        # Some content plays a part only if both sides have it, or under some rule.
        used = (totals["truth"].holds & totals["computed"].holds) - {"outlines", "attributes"}
        if not self.rules.has_truth:
            used |= {"lengths"}
        if settings.match == "polygon":
            used |= {"outlines"}
        return {
            side: replace(
                total,
                files=own.files,
                passed_over=own.passed_over,
                unused=total.unused | (total.holds - used),
            )
            for (side, total), own in zip(totals.items(), self.file_accounts.values(), strict=True)
        }

    def each(self, work: Work) -> list[tuple[BatchInput, Any]]:
        """One pass: each batch, and what the work gives for it."""
        done: list[tuple[BatchInput, Any]] = []

        def finishing(running: Iterable[list[tuple[BatchInput, Any]]]) -> Iterator[SequenceInput]:
            for parts in running:
                done.extend(parts)
                yield from (sequence for batch, _ in parts for sequence in batch.sequences)

        task = partial(or_in_halves, partial(work, rules=self.rules))
        with closing(self.workers.run(task, self.batches)) as running:
            for _ in self.progress(finishing(running), f"Scoring {self.name}", len(self.sequences)):
                pass
        return done


def first_pass(job: Job, work: Work) -> tuple[Job, list[tuple[BatchInput, Any]]]:
    """A job's first pass, and the job as its files proved to be.

    Some rare things show only as the files are read, and cost a second reading: a file in a folder
    that holds several videos, ids that are no tracks, a line of labels that is one class, and a
    batch of tracks in a survey of stills.
    """
    try:
        done = job.each(work)
    except SeveralVideos:
        return first_pass(job.looking_inside(), work)
    except RepeatedIds as repeat:
        if job.rules.needs_tracks or not repeat.is_common:
            raise
        rules = replace(job.rules, untracked=job.rules.untracked | {repeat.side})
        note = f"The {repeat.side} ids repeat on a frame, so they are not read as tracks."
        return first_pass(replace(job, rules=rules, notes=[*job.notes, note]), work)
    if job.rules.labels:
        spellings = set().union(*(part.diagnostics.spellings for _, part in done))
        labels, assumed = job.rules.labels.settled(spellings), job.rules
        job = replace(job, rules=replace(assumed, labels=labels), notes=[*job.notes, *labels.notes])
        if any(class_of(name, job.rules) != class_of(name, assumed) for name in spellings):
            done = job.each(work)
    found = InputDiagnostics.total(part.diagnostics for _, part in done)
    if found.survey_under(job.rules.settings) == "stills" and not found.may_be_stills(job.rules):
        job = replace(job, rules=replace(job.rules, proved_stills=True))
        done = job.each(work)
    return replace(job, diagnostics=found), done


def _absolute(given: Any) -> Any:
    if isinstance(given, dict):
        return {name: _absolute(place) for name, place in given.items()}
    return given.absolute() if isinstance(given, Path) else given


# The loop over methods, which boxes and points share.


class Scored(NamedTuple):
    method: Method
    notes: Sequence[Note | str]
    paths_read: list[Path]


def score_methods[Given](
    computed: Mapping[str, Given],
    score_one: Callable[[str, Given], Scored],
    signature: str,
    settings: Settings,
    truth: object,
) -> Results:
    """Score each method in turn, and gather the results.

    They carry the `signature` and the `settings` that they were scored under, and name the `truth`.
    """
    methods, notes, paths = [], {}, list(settings.files)
    paths += [Path(p) for p in (*computed.values(), truth, settings.images) if is_path(p)]
    for name, given in computed.items():
        scored = score_one(name, given)
        methods.append(scored.method)
        notes[name] = scored.notes
        paths += scored.paths_read
    roles = {f"Model {n}" if len(computed) > 1 else "Computed": c for n, c in computed.items()}
    named = {
        role: described(one) for role, one in (roles | {"Truth": truth}).items() if one is not None
    }
    return Results(
        methods, said_once(notes), signature, settings, paths, named, has_truth=truth is not None
    )
