"""Tell which inputs are tables of counts, where no option says so."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from viame_score.core.formats import COUNT_TABLE, Value
from viame_score.core.names import fold
from viame_score.core.settings import Settings
from viame_score.formats.document import Document
from viame_score.formats.survey import counts, labels
from viame_score.formats.survey.count_layout import is_table_of_counts
from viame_score.formats.table.columns import header_row, roles_of
from viame_score.formats.text.decoding import suffix_of
from viame_score.inputs.folders import is_known
from viame_score.inputs.values import Input, with_places


def with_truth_format(
    settings: Settings, truth: Input | None, computed: Iterable[Input]
) -> Settings:
    """Take the truth for a table of counts, if it shows that it is one."""
    if settings.format_of("truth") or not _is_of_counts(truth, computed, settings):
        return settings
    return replace(settings, truth_format=COUNT_TABLE)


def _is_of_counts(
    given: Input | None,
    others: Iterable[Input | None],
    settings: Settings,
    known_classes: Iterable[str] = (),
) -> bool:
    """Whether an input is a table without coordinates, and with evidence of counts."""
    if not (isinstance(given, Path | Value) and suffix_of(given) in (".csv", ".tsv", ".txt")):
        return False
    if isinstance(given, Value):
        rows = [list(map(str, given.data.columns))]
        if header_row(rows, settings) is not None:
            return False
    elif given.is_file() and not is_known(given, settings):
        rows = Document(given, settings=settings).first_rows
    else:
        return False

    roles = {role for row in rows[:4] for role in roles_of(row, settings)}
    if roles & {"top", "bottom"} or roles >= {"width", "height"}:  # a table of boxes, with a slip
        return False

    def classes() -> set[str]:
        names: set[str] = set()
        for other in others:
            if isinstance(other, Path | Value) and other is not given:
                names |= Document(given, True, other, settings).partner_classes
        if settings.labels is not None:
            names |= labels.read(with_places(settings).labels, settings.lenient).classes.keys()
        return names | set(map(fold, known_classes))

    return is_table_of_counts(rows, classes, settings)


def tables_among(
    computed: Mapping[str, Input], truth: Input | None, settings: Settings
) -> set[str]:
    """The names of the methods that are a second reader's counts."""
    if settings.format_of("computed"):
        return set(computed) if settings.computed_format == COUNT_TABLE else set()

    def classes_of_truth() -> Iterator[str]:
        if settings.truth_is_counts and isinstance(truth, Path | Value):
            yield from counts.read(truth, settings)[0].classes

    others = [truth, *computed.values()]
    return {
        name
        for name, given in computed.items()
        if _is_of_counts(given, others, settings, classes_of_truth())
    }
