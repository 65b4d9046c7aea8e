"""One method's sequences, and the passes that workers make over them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from viame_score.core.errors import SeveralVideos
from viame_score.inputs.pairing import Pairing, SequenceInput, pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import Input
from viame_score.run.workers.choice import Workers
from viame_score.scene.labelling import class_of

# Takes the items, a title and their number, and gives the items back.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
# Takes a sequence and `rules`. What it gives back has `diagnostics`.
Work = Callable[..., Any]


def no_progress(items: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    """Give the `items` back, and show neither their `title` nor their `total`."""
    return items


class FirstPass(NamedTuple):
    pairing: Pairing
    rules: Rules  # as the files settled them
    done: list[Any]  # for each sequence

    @property
    def files(self) -> list[Path]:
        return [file for sequence in self.pairing.sequences for file in sequence.files]


@dataclass(frozen=True)
class Job:
    name: str
    computed: Input
    truth: Input | None
    workers: Workers
    progress: Progress

    def first_pass(self, work: Work, rules: Rules, look_inside: bool = False) -> FirstPass:
        """Pair the inputs, and do the `work` on each sequence by the `rules`.

        Two things show only as the files are read, and make it start again: a file that holds
        several videos, for which we `look_inside` them all; and a line of the labels file that
        is, whole, a class.
        """
        computed, truth = self.computed, self.truth
        if self.workers.scheduler:  # its workers have working folders of their own
            computed, truth = _absolute(computed), _absolute(truth)
        pairing, sequence_rules = pair_inputs(computed, truth, rules, look_inside)
        try:
            done = self.each(work, pairing.sequences, sequence_rules)
        except SeveralVideos:
            if look_inside:
                raise
            return self.first_pass(work, rules, look_inside=True)

        if rules.labels:
            spellings = set().union(*(part.diagnostics.spellings for part in done))
            final = replace(rules, labels=rules.labels.settled(spellings))
            if any(class_of(name, final) != class_of(name, rules) for name in spellings):
                return self.first_pass(work, final, look_inside)
            pairing.notes.extend(final.labels.notes if final.labels else ())
        return FirstPass(pairing, sequence_rules, done)

    def each(self, work: Work, sequences: Sequence[SequenceInput], rules: Rules) -> list[Any]:
        """What the `work` gives for each of the `sequences`, by the `rules`."""
        with closing(self.workers.run(partial(work, rules=rules), sequences)) as running:
            return list(self.progress(running, f"Scoring {self.name}", len(sequences)))


def _absolute(given: Any) -> Any:
    if isinstance(given, dict):
        return {name: _absolute(place) for name, place in given.items()}
    return given.absolute() if isinstance(given, Path) else given
