"""The three render modes."""

from typing import TYPE_CHECKING, Protocol

import gymnasium
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.image import FigureImage

    from gym_randomwalk.rendering.canvas import Canvas


class Scene(Protocol):
    """One moment of an environment."""

    def text(self) -> str:
        """Return it as text."""

    def draw(self, canvas: Canvas) -> None:
        """Draw it."""


class Display:
    """Renders scenes. `human` is a Matplotlib window, or printed text where none can open."""

    def __init__(self) -> None:
        self._image: FigureImage | None = None

    def __reduce__(self) -> tuple[type[Display], tuple[()]]:
        return Display, ()  # A copy opens its own window.

    def render(self, scene: Scene, mode: str | None, fps: float) -> str | NDArray[np.uint8] | None:
        """Return or show `scene`, as `mode` says."""
        if mode == "ansi":
            return scene.text()
        if mode == "rgb_array":
            return _frame(scene)
        if mode == "human":
            self._show(scene, fps)
        else:
            gymnasium.logger.warn("render() needs a render_mode: pass one to gymnasium.make")
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self._image is not None:
            from matplotlib import pyplot

            pyplot.close(self._image.figure)
            self._image = None

    def _show(self, scene: Scene, fps: float) -> None:
        from matplotlib import pyplot
        from matplotlib.backends.registry import backend_registry

        _, toolkit = backend_registry.resolve_backend(pyplot.get_backend())  # type: ignore
        if toolkit is None:
            print(scene.text())
            return
        frame = _frame(scene)
        if self._image is None:
            figure = pyplot.figure(figsize=(frame.shape[1] / 100, frame.shape[0] / 100), dpi=100)
            self._image = figure.figimage(frame)
            figure.show()
        self._image.set_data(frame)
        self._image.figure.canvas.draw_idle()
        self._image.figure.canvas.start_event_loop(1 / fps)


def _frame(scene: Scene) -> NDArray[np.uint8]:
    from gym_randomwalk.rendering.canvas import Canvas

    canvas = Canvas()
    scene.draw(canvas)
    return canvas.pixels()
