"""The settings, together with the files that they name, read once for all sequences."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viame_score.core.formats import Place
from viame_score.core.modes import Level
from viame_score.core.names import fold, image_path
from viame_score.core.settings import Settings
from viame_score.formats.media import Media
from viame_score.formats.survey import dive_config, labels, lists, metadata, windows
from viame_score.formats.survey.lists import FrameList, UnitList
from viame_score.formats.survey.metadata import ListedFile, Metadata
from viame_score.formats.survey.windows import Windows
from viame_score.inputs.values import Input, with_places


@dataclass(frozen=True)
class Rules:
    settings: Settings
    labels: labels.Labels | None
    filter: dive_config.Filter | None
    frame_list: FrameList | None
    windows: Windows | None
    sequences: list[ListedFile] | None
    metadata: Metadata | None
    areas: Metadata | None = None
    sample: UnitList | None = None
    population: UnitList | None = None
    media: Media | None = None  # for the sizes of images
    clusters: Metadata | None = None
    stratum_areas: Metadata | None = None
    transects: Metadata | None = None
    modes: tuple[str, ...] = ()  # by name
    may_choose_match: bool = False  # no --match was given
    untracked: frozenset[str] = frozenset()  # the sides whose ids proved to be no tracks
    proved_stills: bool = False  # though some batch, by itself, looks like video
    has_truth: bool = True
    only: frozenset[str] | None = None  # the sequences to score, if a second reader read just those
    # In place of `filter`, when a sweep tries its own: one for each sequence's number and group.
    trial_filters: Mapping[tuple[int, int], dive_config.Filter] | None = None

    @classmethod
    def load(cls, settings: Settings, truth: Input | None = None) -> Rules:
        """Read the files that the settings name. A truth of counts may hold the metadata."""
        settings.check_against_truth()
        settings, columns, may_choose_match = with_places(settings), {}, settings.match == "auto"
        if may_choose_match:
            settings = replace(settings, match="iou")
        by, sample = settings.group_columns, settings.sample and lists.read_sample(settings.sample)
        needs_clusters = settings.metadata and (by or settings.stratum_area)
        if sample and sample.clusters and needs_clusters and not settings.cluster:
            settings = replace(settings, cluster=sample.clusters.column)
        if settings.metadata:
            named = settings.area, settings.cluster, settings.stratum_area, settings.transect
            columns = metadata.read(settings.metadata, *by, *filter(None, named))
        elif by and isinstance(truth, Place):
            columns = {column: metadata.of_counts(truth, column) for column in by}
        return cls(
            settings,
            labels=settings.labels and labels.read(settings.labels, settings.lenient),
            filter=settings.filter and dive_config.read(settings.filter),
            frame_list=settings.frame_list and lists.read_frame_list(settings.frame_list),
            windows=settings.windows and windows.read(settings.windows),
            sequences=settings.sequences
            and metadata.read_sequences(settings.sequences, settings.column_names),
            metadata=metadata.crossed([columns[column] for column in by])
            if by and columns
            else None,
            media=Media(Path(settings.images)) if settings.images else None,
            areas=columns.get(settings.area or ""),
            clusters=columns.get(settings.cluster or ""),
            stratum_areas=columns.get(settings.stratum_area or ""),
            transects=columns.get(settings.transect or ""),
            sample=sample,
            may_choose_match=may_choose_match,
            population=settings.population and lists.read_population(settings.population),
        )

    @property
    def sweeps(self) -> bool:
        return "sweep" in self.modes

    @property
    def counts_animals(self) -> bool:
        return "counts" in self.modes or (self.sweeps and self.settings.tunes_counts)

    @property
    def matches_boxes(self) -> bool:
        only_counts = (
            {"all", "counts", "sweep"} if self.settings.tunes_counts else {"all", "counts"}
        )
        return not only_counts.issuperset(self.modes)

    @property
    def needs_places(self) -> bool:
        return self.matches_boxes or bool(self.settings.line)

    @property
    def needs_names(self) -> bool:
        is_classless = bool(self.modes) and {"mot", "hota", "kwant", "roc"}.issuperset(self.modes)
        return not self.settings.ignore_classes and (self.settings.per_class or not is_classless)

    @property
    def needs_tracks(self) -> bool:
        """Whether tracks were asked for. `all` scores them only if there are any."""
        is_tracking = (
            not {"mot", "hota", "kwant"}.isdisjoint(self.modes) and "all" not in self.modes
        )
        counts_tracks = bool(self.settings.line) or self.settings.statistic == "individuals"
        return is_tracking or counts_tracks or (self.sweeps and self.matches_boxes)

    @property
    def ancestors(self) -> Mapping[str, Sequence[str]]:
        """The classes above each class, by folded name."""
        return self.labels.ancestors if self.labels else {}

    @property
    def needs_every_class(self) -> bool:
        """Whether anything is scored from more than each box's best few classes."""
        return self.sweeps or self.settings.scores_lesser_guesses

    def judges_whole_tracks(self, level: Level) -> bool:
        """Tracking modes do by default. DIVE filters whole tracks, so under its filter all do."""
        return self.settings.filter_by == "track" and (
            level == "tracks" or bool(self.filter or self.trial_filters)
        )

    @property
    def signature(self) -> str:
        contents: dict[str, dict] = {}
        if self.filter:
            hierarchy = {f"{child} <": parent for child, parent in self.filter.parents.items()}
            contents["filter"] = {**self.filter.values, **hierarchy}
        if self.labels:
            lines = self.labels.lines
            contents["labels"] = {fold(n): fold(li.names[0]) for li in lines for n in li.names}
            contents["labels"] |= {f"{child} <": above for child, above in self.ancestors.items()}
            if self.labels.only_renames:
                contents["labels"][""] = "others stay"
        if self.frame_list:
            contents["frame_list"] = dict.fromkeys(
                self.frame_list.numbers or map(image_path, self.frame_list.entries)
            )
        if self.windows:
            contents["windows"] = {
                fold(name): sorted(span[:2] for span in spans)
                for name, spans in self.windows.spans.items()
            }
        if self.sequences is not None:
            contents["sequences"] = {
                file.name: file[1:] if file.seconds > 0 else file.sequence
                for file in self.sequences
            }
        if table := self.metadata or self.areas or self.clusters:
            contents["metadata"] = table.groups
        digests = {key: _digest(value) for key, value in contents.items()}
        for key, listed in (("sample", self.sample), ("population", self.population)):
            if listed:
                digests[key] = listed.digest
        return self.settings.signature(digests)


def _digest(content: dict) -> str:
    return hashlib.sha256(repr(sorted(content.items())).encode()).hexdigest()[:8]
