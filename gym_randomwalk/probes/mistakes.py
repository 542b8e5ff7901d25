"""The mistakes that the probes can name, and the rule for naming one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple


class Mistake(NamedTuple):
    """A mistake. Two that change the same `part` of the code cannot both be made."""

    name: str
    part: str
    fix: str


Made = frozenset[Mistake]

TRUNCATION = Mistake(
    "truncation treated as termination",
    "truncation",
    "Leave out the next value only if terminated; if truncated, bootstrap from the final "
    "observation.",
)
NO_MASK = Mistake("no terminal mask", "mask", "Multiply the next value by 1 - terminated.")
EARLY_MASK = Mistake(
    "terminal mask a step early",
    "mask",
    "Mask a step's next value with the flag that the same step returned, not the one after.",
)
LATE_MASK = Mistake(
    "terminal mask a step late",
    "mask",
    "Mask a step's next value with the flag that the same step returned, not the one before.",
)
RESET_AS_FINAL = Mistake(
    "reset observation used as the final one",
    "final",
    "Bootstrap from the observation that ended the episode, not from the next episode's first. "
    'With same-step autoreset it is in info["final_obs"].',
)
PREVIOUS_AS_FINAL = Mistake(
    "observation before the step used as the final one",
    "final",
    "Bootstrap from the observation that the last step returned, not from the one it began at.",
)
NO_GAMMA = Mistake(
    "gamma left out",
    "gamma",
    "Multiply the next value by the gamma that was passed in. A fixed 0.99 looks much the same.",
)
LATE_REWARD = Mistake(
    "reward a step late",
    "reward",
    "Store each reward with the observation and the action that earned it.",
)
AUTORESET = Mistake(
    "autoreset step learned from",
    "autoreset",
    "By default, a Gymnasium vector environment spends the step after an episode's end on the "
    "reset. Leave that step out of the loss, or use same-step autoreset.",
)
BROADCAST = Mistake(
    "loss broadcasts (N,) against (N, 1)",
    "loss",
    "Give the values and the targets one shape, or every value learns the mean target. A critic "
    "that cannot see the observation looks the same.",
)
BOTH_FLAGS = Mistake(
    "bootstraps when both terminated and truncated",
    "mask",
    "An episode can terminate on the step of its time limit. Then there is no next value.",
)
STALE_LAST = Mistake(
    "stale last value", "last", "Bootstrap the last row from next_values[-1], not from values."
)
NO_LAST = Mistake(
    "no bootstrap at the end of the batch",
    "last",
    "The episode goes on after the last row, so bootstrap from next_values[-1].",
)
TRACE_CROSSES = Mistake(
    "trace crosses an episode's end",
    "cut",
    "Carry no advantage back over a step that is terminated or truncated.",
)
TRACE_NO_GAMMA = Mistake(
    "gamma missing from the trace", "gamma", "Decay the trace by gamma * lambda_."
)
TRACE_NO_LAMBDA = Mistake(
    "lambda missing from the trace", "lambda", "Decay the trace by gamma * lambda_."
)
RETURNS = Mistake(
    "returns in place of advantages", "result", "Return the advantages, without adding values."
)
WINDOW_CROSSES = Mistake(
    "window crosses an episode's end",
    "cut",
    "Stop adding rewards after a step that is terminated or truncated.",
)
WINDOW_NO_GAMMA = Mistake(
    "gamma missing from the window's rewards", "gamma", "Weigh the reward k steps on by gamma**k."
)
WRONG_POWER = Mistake(
    "bootstrap discounted by the wrong power of gamma",
    "gamma",
    "After k rewards, weigh the next value by gamma**k. A window that is cut short has k below n.",
)
LONG_WINDOW = Mistake("window a step too long", "n", "Add n rewards, then bootstrap.")
SHORT_WINDOW = Mistake("window a step too short", "n", "Add n rewards, then bootstrap.")

# These spoil the target of a single step, so every check of values looks for them.
ONE_STEP = (
    TRUNCATION,
    NO_MASK,
    EARLY_MASK,
    LATE_MASK,
    RESET_AS_FINAL,
    PREVIOUS_AS_FINAL,
    NO_GAMMA,
    LATE_REWARD,
)


def together(mistakes: Sequence[Mistake], count: int) -> Iterator[Made]:
    """Yield each set of `count` mistakes that can be made at once."""
    for made in combinations(mistakes, count):
        if len({mistake.part for mistake in made}) == count:
            yield frozenset(made)


def simplest(explanations: Iterable[Made]) -> list[Made]:
    """Return the explanations that do not just add a mistake to another one."""
    unique = set(explanations)
    return sorted((a for a in unique if not any(b < a for b in unique)), key=sorted)


def singled_out(explanations: Iterable[Made]) -> Made:
    """Return the mistakes that every explanation needs. To name any other would be a guess."""
    first, *others = list(explanations) or [frozenset()]
    return first.intersection(*others)
