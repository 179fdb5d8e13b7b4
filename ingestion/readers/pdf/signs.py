"""Knows the signs of arithmetic by their shape."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageOps

_SIDE = 32  # pixels
_LIKENESS = 0.93
_SQUARE, _WIDE, _TALL = (0.7, 1.45), (1.5, 5), (0.12, 0.45)  # width over height
# The strokes of each, through points of a square whose side is 8.
_SIGNS = {
    "=": (_WIDE, ["0181", "0787"]),
    "+": (_SQUARE, ["0484", "4048"]),
    "±": (_SQUARE, ["0383", "4046", "0888"]),
    "×": (_SQUARE, ["0088", "0880"]),
    "<": (_SQUARE, ["800488"]),
    ">": (_SQUARE, ["008408"]),
    "≤": (_SQUARE, ["800386", "0888"]),
    "≥": (_SQUARE, ["008306", "0888"]),
    "(": (_TALL, ["8022142688"]),
    ")": (_TALL, ["0062746608"]),
}


def is_dash(width: float, height: float, advance: float) -> bool:
    return 0 < 3.5 * height < width and width > 0.5 * advance


def sign_in(picture: Image.Image) -> str:
    """Of a grey picture that is cut to one glyph. Empty if it is none of them."""
    ink = ImageOps.autocontrast(picture).resize((_SIDE, _SIDE)).point(lambda grey: 255 * (grey < 140))
    own = np.asarray(ink) > 0
    scores = {
        sign: min(_share(own, _widened(_drawn(sign), sign)), _share(np.asarray(_drawn(sign)) > 0, _widened(ink, sign)))
        for sign, ((least, most), _) in _SIGNS.items()
        if least <= picture.width / picture.height <= most
    }
    best = max(scores, key=lambda sign: scores[sign], default="")
    return best if best and scores[best] >= _LIKENESS and own.mean() < (0.8 if best == "=" else 0.55) else ""


@cache
def _drawn(sign: str) -> Image.Image:
    picture = Image.new("L", (_SIDE, _SIDE))
    for stroke in _SIGNS[sign][1]:
        ImageDraw.Draw(picture).line([int(digit) * (_SIDE - 1) / 8 for digit in stroke], fill=255, width=2)
    return picture


def _widened(ink: Image.Image, sign: str) -> NDArray[np.bool_]:
    """Less for the signs that fill their square, as digits and letters do."""
    return np.asarray(ink.filter(ImageFilter.MaxFilter(7 if sign in "×≤≥" else 9))) > 0


def _share(ink: NDArray[np.bool_], area: NDArray[np.bool_]) -> float:
    return float((ink & area).sum() / max(ink.sum(), 1))
