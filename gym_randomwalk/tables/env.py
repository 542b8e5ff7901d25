"""The single forms of the problems that are tables."""

from collections.abc import Callable

from gym_randomwalk.problem import Info
from gym_randomwalk.single import SingleEnv
from gym_randomwalk.tables.classics import gambler, maximization_bias
from gym_randomwalk.tables.grid import Grid
from gym_randomwalk.tables.reading import read_table
from gym_randomwalk.tables.scene import TableScene
from gym_randomwalk.tables.table import Player, Table


class TabularEnv(SingleEnv[Table]):
    """Any finite Markov decision process, from its table.

    ## Description
    Give a toy-text `P`, or the arrays `P` and `R` of pymdptoolbox. With neither, it is a ladder of
    three rungs, on which action 0 cashes in and action 1 tries to climb.

    ## Spaces
    Both are `Discrete`. An action that the table leaves out of a state, or that pays -inf, is
    illegal there. It is taken as the nearest legal action below it, or else the first legal one.

    ## Start
    `start`, by default the first state in which anything can happen.

    ## Rewards
    Those of the table, plus Gaussian `noise`. The published `P` lists their means.

    ## End
    Terminated where the table says so, and on entering a state with no actions. In arrays, a state
    that is never left and pays nothing is terminal too. There is no time limit.

    ## Info
    `action_mask`: 1 for each action that is legal in the state just entered, and 0 for the rest.

    ## Arguments
    - `P`: `P[state][action]` is a list of `(probability, next state, reward, terminated)`. With
      `R`, it is an array of shape (actions, states, states), or a sparse matrix for each action.
    - `R`: rewards, of shape (states, actions), (states,) or (actions, states, states).
    - `start`: a state, the chance of each state, or a dict of those chances.
    - `noise=0`: standard deviations. It is a number, an array of shape (states,) or
      (states, actions), or a dict whose keys are states or `(state, action)` pairs.
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    build: Callable[..., Table] = staticmethod(read_table)

    def __init__(self, *, render_mode: str | None = None, **keywords: object) -> None:
        super().__init__(type(self).build(**keywords), render_mode)
        self.dynamics: Player = Player(self.problem)

    def _info(self) -> Info:
        return {"action_mask": self.problem.masks[self.dynamics.state].copy()}

    _first_info = _info

    def _scene(self) -> TableScene:
        now = self.dynamics
        return TableScene(self.problem, now.state, now.action, now.reward)


class TextGridEnv(TabularEnv):
    """A grid, drawn in text.

    ## Description
    In the layout, `.` is floor, `#` a wall, `S` a start and `G` a goal. The edge is a wall too.
    A move into a wall stays where it is, and a diagonal one slides along it.

    ## Spaces
    The observation is `row * width + column`, from the top left. Actions 0 to 3 are up, right, down
    and left. With `king_moves`, 4 to 7 are up-right, down-right, down-left and up-left.

    ## Start
    Any `S` with equal chances or, if there is none, any cell but a wall or a goal.

    ## Rewards
    A step pays `step_reward`, unless it ends on a character in `rewards`, which pays instead.

    ## End
    Terminated when a step ends on a goal. There is no time limit.

    ## Info
    `action_mask`, which is all ones.

    ## Arguments
    - `layout`: one string, or a list of rows.
    - `step_reward=-1`; `rewards`: a dict by character, which may bring in new characters.
    - `goals="G"`: the characters that end an episode.
    - `wind`: for each column, how many cells it adds upward to a move that starts there.
    - `slip=0`: the chance of moving at a right angle instead, to either side alike.
    - `king_moves=False`
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    build = Grid


class GamblerEnv(TabularEnv):
    """Stake some of your capital on a coin, until you reach the goal or have nothing.

    ## Description
    Example 4.3 of Sutton and Barto. A state's value at γ = 1 is the chance of reaching the goal.

    ## Spaces
    The observation is the capital, from 0 to `goal`. The action is the stake, and those from 1 to
    `min(capital, goal - capital)` are legal. Any other is taken as the nearest of those.

    ## Start
    `start`, by default any capital from 1 to `goal - 1` with equal chances.

    ## Rewards
    1 on reaching the goal, and otherwise 0.

    ## End
    Terminated at 0 and at `goal`.

    ## Info
    `action_mask`: 1 for each legal stake.

    ## Arguments
    - `goal=100`, at most 2,000; `heads=0.4`: the chance of winning a bet; `start`
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    build = staticmethod(gambler)


class MaximizationBiasEnv(TabularEnv):
    """Two states, where the best of many noisy estimates makes a losing action look good.

    ## Description
    Example 6.7 of Sutton and Barto. From A, left leads to B and right ends the episode.

    ## Spaces
    The observations 0, 1 and 2 are A, B and the end. In A, action 0 is left, 1 is right, and the
    rest are illegal and taken as right. B has `n_arms` actions.

    ## Start
    A.

    ## Rewards
    0 from A. Every action in B pays a Gaussian reward.

    ## End
    Terminated after going right, or after any action in B.

    ## Info
    `action_mask`: 1 for each legal action.

    ## Arguments
    - `n_arms=10`; `mean=-0.1` and `noise=1`: the mean and standard deviation of B's rewards.
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    build = staticmethod(maximization_bias)
