"""The few shapes that frames are made of, drawn with Pillow, which needs no display."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

# Okabe and Ito's colour-blind-safe orange and sky blue.
_COLOURS = {"ink": "#222222", "plain": "#ffffff", "active": "#e69f00", "quiet": "#56b4e9"}
_COLOURS["faint"] = "#e4e4e4"
_font = cache(ImageFont.load_default)


class Canvas:
    """One frame. Its sides are multiples of 16, as video encoders prefer."""

    width, height = 800, 288

    def __init__(self) -> None:
        self._image = Image.new("RGB", (self.width, self.height), "white")
        self._pen = ImageDraw.Draw(self._image)

    def box(self, left: float, top: float, right: float, bottom: float, colour: str) -> None:
        """Fill a rectangle."""
        self._pen.rectangle((left, top, right, bottom), _COLOURS[colour])

    def disc(self, x: float, y: float, radius: float, colour: str) -> None:
        """Draw an outlined circle."""
        bounds = (x - radius, y - radius, x + radius, y + radius)
        self._pen.ellipse(bounds, _COLOURS[colour], _COLOURS["ink"], width=2)

    def pointer(self, x: float, y: float) -> None:
        """Draw an arrowhead that points down at (x, y)."""
        self._pen.polygon([(x, y), (x - 9, y - 16), (x + 9, y - 16)], _COLOURS["ink"])

    def label(self, x: float, y: float, text: str, size: int = 15) -> None:
        """Write text, centred on (x, y)."""
        self._pen.text((x, y), text, _COLOURS["ink"], _font(size), anchor="mm")

    def pixels(self) -> NDArray[np.uint8]:
        """Return the frame, of shape `(height, width, 3)`."""
        return np.array(self._image)
