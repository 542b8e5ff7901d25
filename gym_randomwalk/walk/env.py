"""The single random walk."""

from typing import Any

from gym_randomwalk.single import SingleEnv
from gym_randomwalk.walk.problem import PublishedWalk, Walk, Walker
from gym_randomwalk.walk.scene import WalkScene


class RandomWalkEnv(PublishedWalk, SingleEnv[Walk]):
    """A row of states with an exit at each end.

    ## Description
    The random walk of Sutton and Barto (examples 6.2, 7.1 and 9.1). Its randomness comes from
    the policy: choose the two actions with equal chances to get the classic walk.

    ## Spaces
    The observation is `Discrete(n_states + 2)`, where 0 and `n_states + 1` are the exits.
    Action 0 moves left and 1 moves right.

    ## Start
    State `start`, by default the middle one.

    ## Rewards
    `left_reward` or `right_reward` on leaving, and `step_reward` on every other step.

    ## End
    Terminated at an exit, or else truncated after `max_steps` steps.

    ## Info
    Empty.

    ## Arguments
    - `n_states=9`, `start=(n_states + 1) // 2`
    - `left_reward=-1`, `right_reward=1`, `step_reward=0`
    - `max_jump=1`: a move covers 1 to `max_jump` states, uniformly. Passing an end exits.
    - `slip=0`: the chance of moving the other way.
    - `max_steps`: by default `10 * (n_states + 1) ** 2` for unit steps, and less with jumps.
    - `render_mode`: `"ansi"`, `"rgb_array"` or `"human"`.
    """

    def __init__(self, *, render_mode: str | None = None, **keywords: Any) -> None:
        super().__init__(Walk(**keywords), render_mode)
        self.dynamics: Walker = Walker(self.problem)

    def _scene(self) -> WalkScene:
        return WalkScene(self.problem, self.dynamics.state)
