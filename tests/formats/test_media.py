"""A frame's picture is the one that DIVE shows."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from viame_score.formats.media import Media

av = pytest.importorskip("av")


def film(name, kind, pixel_shape=1, turn=0):
    """At 25 frames a second. A frame's shade is four times its number; one corner is white."""
    with av.open(name, "w", format=kind) as video:
        stream = video.add_stream(
            "libx264", rate=25, options={"g": "20", "sc_threshold": "0", "qp": "1"}
        )
        stream.codec_context.width, stream.codec_context.height = 48, 32
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_shape)
        if turn:
            stream.set_display_rotation(turn)
        for number in range(55):
            picture = np.full((32, 48, 3), 4 * number, np.uint8)
            picture[:8, :8] = 255
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        video.mux(stream.encode())


def picture(frame, fps):
    return Media(Path()).picture("Dive1", "", frame, fps, is_only=False)


@pytest.mark.parametrize(("name", "kind"), [("dive1.mp4", "mp4"), ("dive1.MTS", "mpegts")])
def test_every_frame_is_the_next_one_of_the_video(name, kind):
    film(name, kind)
    shown = [round(picture(frame, fps=10).getpixel((24, 20))[1] / 4) for frame in range(22)]
    assert shown == [-(-frame * 5 // 2) for frame in range(22)]
    assert picture(30, fps=10) is None


def test_wide_pixels_are_made_square():
    film("dive1.mp4", "mp4", pixel_shape=Fraction(4, 3))
    assert picture(0, None).size == (64, 32)


def test_a_turned_video_is_shown_upright():
    film("dive1.mp4", "mp4", turn=90)  # anticlockwise, so the top left corner goes to the bottom
    shown = picture(0, None)
    assert (shown.size, shown.getpixel((2, 45))[1] > 200) == ((32, 48), True)
