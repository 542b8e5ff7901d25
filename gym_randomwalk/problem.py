"""What the single and the vector form of an environment have in common."""

from functools import cached_property
from itertools import chain
from typing import Any

from gym_randomwalk.arrays import Floats
from gym_randomwalk.rendering.display import Display

# P[state][action] is a list of (probability, next state, reward, terminated).
Model = dict[int, dict[int, list[tuple[float, int, float, bool]]]]
Info = dict[str, Any]  # as Gymnasium has it

_MODES = ["ansi", "rgb_array", "human"]
METADATA: dict[str, Any] = {"render_modes": _MODES, "render_fps": 8}
METADATA["step_is_dynamics"] = True  # which lets `agents` compile a single environment


class Problem:
    """The one definition of a problem, from which both forms and the model are made."""

    n_observations: int
    n_actions: int
    metadata: dict[str, Any]

    def __setattr__(self, name: str, value: object) -> None:
        # The dynamics, the model and the other keywords would each follow a change only in part.
        if hasattr(self, "is_published"):
            raise AttributeError(f"{name} is fixed: make another environment, by its keywords")
        object.__setattr__(self, name, value)

    def model(self) -> Model:
        """Return the toy-text model, or raise `AttributeError` with the reason for having none."""
        raise NotImplementedError

    def start_distribution(self) -> Floats:
        """Return the chance of each first observation."""
        raise NotImplementedError


def _outcomes(model: Model) -> list[object]:
    """Return a flat copy, by which to notice an edit. It costs far less than a nested one."""
    rows = [*chain.from_iterable(map(dict.values, dict.values(model)))]
    return [*map(len, rows), *chain.from_iterable(rows)]


class Published[ProblemT: Problem]:
    """An environment's problem, metadata, display and toy-text model."""

    metadata: dict[str, Any]
    render_mode: str | None

    def _publish(self, problem: ProblemT, render_mode: str | None) -> None:
        if render_mode is not None and render_mode not in _MODES:
            raise ValueError(f"render_mode must be None or one of {_MODES}, got {render_mode!r}")
        self.problem, problem.is_published = problem, True
        self.render_mode = render_mode
        # A copy, because Gymnasium 1.1's vector classes write to it.
        self.metadata = METADATA | problem.metadata

    @cached_property
    def _display(self) -> Display:
        # Not set in the constructor: Gymnasium 1.1 closes even one whose keywords were refused.
        return Display()

    @cached_property
    def P(self) -> Model:
        """The model, as in Gymnasium's toy-text environments. It is built on first use."""
        self._first_outcomes = _outcomes(model := self.problem.model())
        return model

    @property
    def ignores_edits(self) -> bool:
        """Whether `P` has been changed, while `step` is still ours, which never reads it."""
        steppers = self.step, type(getattr(self, "dynamics", self.problem))  # type: ignore[attr-defined]
        is_ours = all(each.__module__.startswith("gym_randomwalk.") for each in steppers)
        if not (is_ours and "P" in vars(self)):
            return False
        try:
            return vars(self).get("_first_outcomes") != _outcomes(self.P)
        except TypeError, ValueError:  # It is no longer dicts of lists of tuples.
            return True

    @property
    def initial_state_distrib(self) -> Floats:
        """The chance of each first observation."""
        return self.problem.start_distribution()
