"""Put what is worth noting about the input into words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from viame_score.core.errors import counted, listing, quoted
from viame_score.core.names import fold, tidy
from viame_score.core.results import Listing
from viame_score.inputs.rules import Rules
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.labelling import scored_classes

MOST_REMARKS = 10


def input_notes(found: InputDiagnostics, rules: Rules, shown: Mapping[str, str]) -> list[str]:
    """The notes on what was `found` under these `rules`, with classes named as they are `shown`."""
    return [
        *_remarks(found),
        *_left_out(found),
        *_never_seen(found, rules),
        *_one_sided(found, rules, shown),
        *_suspicions(found),
    ]


def listing_notes(listings: Mapping[str, Listing]) -> list[str]:
    """The notes on the `listings` of all sequences."""
    doubtful = listing(name for name, part in listings.items() if not part.has_truths_numbers)
    if not doubtful:
        return []
    return [
        f"The two sides number their images differently in: {doubtful}. In the review files, an "
        "image without truth keeps its computed frame number, so go by its name."
    ]


def _remarks(found: InputDiagnostics) -> Iterator[str]:
    remarks = list(dict.fromkeys(found.remarks))
    yield from remarks[:MOST_REMARKS]
    if len(remarks) > MOST_REMARKS:
        yield f"There are {len(remarks) - MOST_REMARKS:,} more notes like these."


def _left_out(found: InputDiagnostics) -> Iterator[str]:
    for side, unlisted in (("truth", found.unlisted_truth), ("computed", found.unlisted_computed)):
        if unlisted:
            yield (
                f"Left out, as their top class is not in the labels file: {side} boxes of "
                f"{_with_counts(unlisted)}."
            )
    if found.unread:
        yield (
            f"Left out, as their frames are not scored: {found.unread['truth']:,} truth and "
            f"{found.unread['computed']:,} computed boxes."
        )
        if not (found.truth or found.computed):
            yield "No box is left to score. Check that the frames are named as in the files."


def _never_seen(found: InputDiagnostics, rules: Rules) -> Iterator[str]:
    seen = set(map(fold, found.spellings))
    listed = rules.labels.classes if rules.labels else {}
    seen |= {fold(listed[name]) for name in seen & listed.keys()}
    options = {"--drop-class": rules.settings.drop_class, "--dont-care": rules.settings.dont_care}
    for option, names in options.items():
        for name in names:
            if fold(name) not in seen:
                yield f"No box has the class {quoted(name)}, which {option} names."


def _one_sided(found: InputDiagnostics, rules: Rules, shown: Mapping[str, str]) -> Iterator[str]:
    def classes(spellings: Iterable[str]) -> set[str]:
        return {shown[name] for name in scored_classes(spellings, rules)}

    settings = rules.settings
    if settings.ignore_classes:
        return
    truth, mentioned = classes(found.truth), classes(found.mentioned)
    scores_every_pair = settings.per_class and not settings.top_class
    computed = mentioned if scores_every_pair else classes(found.computed)
    for side, names in (("truth", truth - mentioned), ("computed boxes", computed - truth)):
        if names:
            yield (
                f"Only in the {side}: {listing(sorted(names), 30)}. "
                "If the other side spells a class differently, join the spellings with --labels."
            )


def _suspicions(found: InputDiagnostics) -> Iterator[str]:
    if found.wavering_tracks:
        tracks = counted(found.wavering_tracks, "track changes", "tracks change")
        yield (
            f"{tracks} top class on the way. As in DIVE, a track goes by its last frame; "
            "--filter-by row judges each row."
        )
    if found.unmatched:
        yield (
            f"No box matches between {listing(dict.fromkeys(found.unmatched), 5)}. Check that "
            "the files are of the same images, at the same size and frame rate."
        )


def _with_counts(spellings: Counter[str]) -> str:
    merged = Counter[str]()
    names: dict[str, str] = {}
    for spelling, count in sorted(spellings.items()):
        merged[names.setdefault(fold(spelling), tidy(spelling))] += count
    return listing((f"{name} ({count:,})" for name, count in merged.most_common()), 30)
