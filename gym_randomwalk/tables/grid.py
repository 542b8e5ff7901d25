"""The table of a grid."""

from collections.abc import Mapping

import numpy as np

from gym_randomwalk._checks import flag, real
from gym_randomwalk.arrays import Flags, Ints
from gym_randomwalk.tables.layout import FLOOR, START, WALL, Layout, read_layout, symbol
from gym_randomwalk.tables.table import Table, check_size, numbers

# Each action's name, and the rows down and the columns right that it moves.
MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
MOVES |= {"up-right": (-1, 1), "down-right": (1, 1), "down-left": (1, -1), "up-left": (-1, -1)}


class Grid(Table):
    """A grid's checked keywords, which `TextGridEnv` describes, and its table."""

    def __init__(
        self,
        *,
        layout: Layout = ("S...", ".#..", "...G"),
        step_reward: float = -1.0,
        rewards: Mapping[str, float] | None = None,
        goals: str = "G",
        wind: object = None,
        slip: float = 0.0,
        king_moves: bool = False,
    ) -> None:
        if not isinstance(rewards, Mapping | None):
            raise ValueError(f"rewards must be a dict from characters to numbers, got {rewards!r}")
        pays = {
            symbol("a key of rewards", c): real(f"rewards[{c!r}]", reward)
            for c, reward in (rewards or {}).items()
        }
        ending = [symbol("a goal", c) for c in (goals if np.iterable(goals) else [goals])]
        self.layout = read_layout(layout, {WALL, FLOOR, START, *ending, *pays})
        cells = np.array([list(row) for row in self.layout])
        self.wind = _wind(wind, cells.shape)
        moves = list(MOVES.values())[: 8 if flag("king_moves", king_moves) else 4]
        slip = real("slip", slip, 0, 1)

        walls, is_goal = cells == WALL, np.isin(cells, ending)
        states = np.flatnonzero(~walls & ~is_goal)
        if not len(states):
            raise ValueError("the layout must have a cell that is neither a wall nor a goal")
        check_size(cells.size, len(moves), len(states) * len(moves) * (3 if slip else 1))
        paid = np.full(cells.shape, real("step_reward", step_reward))
        for character, reward in pays.items():
            paid[cells == character] = reward
        outcomes = []
        for a, (down, right) in enumerate(moves):
            ways = (1 - slip, down, right), (slip / 2, right, -down), (slip / 2, -right, down)
            for chance, *move in (way for way in ways if way[0] > 0):
                after = _landing(walls, self.wind, states, *map(int, move))
                line = states, a, chance, after, paid.flat[after], is_goal.flat[after]
                outcomes.append(np.column_stack(np.broadcast_arrays(*line)))
        firsts = (cells == START if (cells == START).any() else ~walls & ~is_goal).ravel()
        super().__init__((cells.size, len(moves)), np.vstack(outcomes), firsts / firsts.sum())
        exits = tuple(np.flatnonzero(walls | is_goal).tolist())
        self.metadata = {"exits": exits, "layout": self.layout, "moves": tuple(moves)}


def _wind(wind: object, shape: tuple[int, ...]) -> Ints:
    height, width = shape
    given = np.zeros(width) if wind is None else numbers("wind", wind)
    if given.shape != (width,) or not (np.isfinite(given) & (given == given.round())).all():
        raise ValueError(f"wind must hold a whole number for each of {width} columns, got {wind!r}")
    return np.clip(given, -height - 1, height + 1).astype(np.int64)  # More goes no further.


def _landing(walls: Flags, wind: Ints, states: Ints, down: int, right: int) -> Ints:
    """Return where a move ends from each state. It goes a cell at a time, so it jumps no wall."""
    width, blocked = walls.shape[1], np.pad(walls, 1, constant_values=True)
    row, column = np.divmod(states, width)
    fall = down - wind[column]
    for done in range(max(1, np.abs(fall).max())):
        dy, dx = np.sign(fall) * (np.abs(fall) > done), right * (done == 0)
        free = [~blocked[1 + row + y, 1 + column + x] for y, x in ((dy, dx), (0, dx), (dy, 0))]
        # A diagonal step that is blocked slides along the obstacle, sideways if it can.
        row = row + np.select(free, [dy, 0, dy])
        column = column + np.select(free, [dx, dx, 0])
    return np.asarray(row * width + column)
