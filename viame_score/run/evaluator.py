"""`Evaluator`: score a model one batch at a time, as a training loop gives them."""

from collections.abc import Sequence
from typing import Any

from viame_score.core.callers import public
from viame_score.core.errors import InputError
from viame_score.core.results import Results
from viame_score.core.settings import Settings
from viame_score.formats import by_image
from viame_score.run.evaluate import score


class Evaluator:
    """Gathers batches of images, and scores them all together.

    Args:
        modes: As for `score`.
        settings: As for `score`.

    >>> evaluator, truth = Evaluator("prc"), [{"boxes": [[0, 0, 9, 9]], "labels": [1]}]
    >>> evaluator.update([{**truth[0], "scores": [0.9]}], truth)
    >>> evaluator.update([{"boxes": []}], truth)
    >>> evaluator.compute().methods[0].detection.overall["recall"]
    0.5
    """

    def __init__(
        self, modes: str | Sequence[str] = "prc", settings: Settings | None = None
    ) -> None:
        self.modes, self.settings = modes, settings
        self.reset()

    @public
    def update(self, computed: Sequence[Any], truth: Sequence[Any]) -> None:
        """Add a batch. Its arrays are copied, so the caller may reuse them.

        Args:
            computed: The model's dictionary or object for each image.
            truth: Likewise, of the same images in the same order.
        """
        if len(computed) != len(truth):
            raise InputError(
                f"This batch has {len(computed):,} computed images and {len(truth):,} true ones. "
                "They pair by position, so each needs an entry, even without boxes."
            )
        found = by_image.checked(computed, "computed", len(self._truth))
        self._truth += by_image.checked(truth, "truth", len(self._truth))
        self._computed += found

    @public
    def compute(self) -> Results:
        """Score every batch since the last `reset`."""
        if not self._truth:
            raise InputError("There is nothing to score: call update first.")
        return score(self._computed, self._truth, self.modes, self.settings)

    def reset(self) -> None:
        """Forget the batches, as at the end of an epoch."""
        self._computed: list[by_image.Image] = []
        self._truth: list[by_image.Image] = []
