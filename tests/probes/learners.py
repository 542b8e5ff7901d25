"""Small NumPy learners, with bugs that can be switched on. They use nothing from `probes`."""

from functools import cache

import gymnasium
import numpy as np

# bug: the name that a report must give it
CRITIC_BUGS = {
    "truncation": "truncation treated as termination",
    "no mask": "no terminal mask",
    "early mask": "terminal mask a step early",
    "late mask": "terminal mask a step late",
    "autoreset": "autoreset step learned from",
    "reset obs": "reset observation used as the final one",
    "previous obs": "observation before the step used as the final one",
    "no gamma": "gamma left out",
    "late reward": "reward a step late",
    "broadcast": "loss broadcasts (N,) against (N, 1)",
}


def names(*bugs):
    return tuple(sorted(CRITIC_BUGS[bug] for bug in bugs))


def words(report):
    """Return a report in one line, having checked that it fits a notebook."""
    assert max(map(len, str(report).splitlines())) <= 74, report
    return " ".join(str(report).split())


def reseeded(train, offset):
    """Return `train`, with seeds that no other offset gives."""
    return lambda env_id, gamma, steps, seed: train(env_id, gamma, steps, seed + 100 * offset)


@cache
def played(env_id, steps, seed):
    """Return a row for each step. No bug changes these, so every learner shares them."""
    env, rows = gymnasium.make(env_id), []
    env.action_space.seed(seed)
    action, state = env.action_space.sample(), env.reset(seed=seed)[0].argmax()
    for _ in range(steps):
        obs, reward, terminated, truncated, _ = env.step(action)
        shown = obs.argmax()
        following = env.reset()[0].argmax() if terminated or truncated else shown
        rows.append((state, reward, shown, terminated, truncated, following))
        state = following
    return np.array(rows, float)


def experience(env_id, steps, seed, bugs):
    """Return columns of state, reward, next state, terminated and truncated."""
    state, reward, final, terminated, truncated, following = played(env_id, steps, seed).T
    ended, shown = terminated + truncated > 0, following if "reset obs" in bugs else final
    if "previous obs" in bugs:
        shown = np.where(ended, state, shown)
    rows = np.column_stack([state, reward, shown, terminated, truncated])
    if "autoreset" in bugs:
        resets = np.column_stack([final, np.zeros(steps), following, np.zeros((steps, 2))])
        rows = np.insert(rows, np.flatnonzero(ended) + 1, resets[ended], axis=0)
    return list(map(np.ndarray.astype, rows.T, (int, float, int, bool, bool), strict=True))


def table_critic(*bugs, lambda_=0.0, rate=0.5):
    """Return a `train` that fits a table to the λ-returns of each rollout of 100 steps."""

    def train(env_id, gamma, steps, seed):
        env = gymnasium.make(env_id)
        states, rewards, shown, terminated, truncated = experience(env_id, steps, seed, bugs)
        stops = terminated | truncated
        masks = stops if "truncation" in bugs else terminated
        if "no mask" in bugs:
            masks = masks & ~terminated
        if "early mask" in bugs:
            masks, stops = np.append(masks[1:], False), np.append(stops[1:], False)
        if "late mask" in bugs:
            masks, stops = np.append(False, masks[:-1]), np.append(False, stops[:-1])
        if "late reward" in bugs:
            rewards = np.append(0.0, rewards[:-1])
        if "no gamma" in bugs:
            gamma = 1.0

        values = np.zeros(env.observation_space.shape)
        for start in range(0, steps, 100):
            at = slice(start, start + 100)
            old = values[states[at]]
            errors = (rewards[at] + gamma * values[shown[at]] * ~masks[at] - old).tolist()
            for t in range(len(errors) - 2, -1, -1):
                if not stops[start + t]:
                    errors[t] += gamma * lambda_ * errors[t + 1]
            targets = old + errors
            if "broadcast" in bugs:
                errors = (targets - old[:, None]).mean(axis=1)
            visits = np.bincount(states[at], minlength=len(values))
            mean_error = np.bincount(states[at], errors, len(values)) / np.maximum(visits, 1)
            values += rate * min(1, 2 * (1 - start / steps)) * mean_error
        return lambda obs: obs @ values

    return train


def folding_critic(*bugs, lambda_=0.9):
    """Return a `train` with one `done` flag, which adds the bootstrap to a truncated reward."""

    def train(env_id, gamma, steps, seed):
        envs = gymnasium.make_vec(env_id, 4, vector_kwargs={"autoreset_mode": "SameStep"})
        obs, _ = envs.reset(seed=seed)
        weights, began = np.zeros(obs.shape[1]), np.ones(4, bool)
        for start in range(0, steps, 128):
            rollout = []
            for _ in range(32):
                after, reward, terminated, truncated, info = envs.step(np.zeros(4, int))
                for lane in np.flatnonzero(truncated) if "truncation" not in bugs else ():
                    final = after[lane] if "reset obs" in bugs else info["final_obs"][lane]
                    reward[lane] += gamma * final @ weights
                done = terminated | truncated
                rollout.append((obs, reward, began if "late mask" in bugs else done))
                obs, began = after, done
            next_value, advantage, gradient = obs @ weights, 0, 0
            for x, reward, done in reversed(rollout):
                live = 1 if "no mask" in bugs else 1 - done
                delta = reward + gamma * live * next_value - x @ weights
                advantage = delta + gamma * lambda_ * live * advantage
                next_value, gradient = x @ weights, gradient + advantage @ x
            weights += 0.04 * (1 - start / steps) * gradient
        return lambda obs: obs @ weights[:, None]

    return train


def q_learner(*bugs, rate=0.1, target_every=1):
    """Return a `train` for Q-learning in Gymnasium's default, next-step, autoreset."""

    def train(env_id, gamma, steps, seed):
        envs, rng = gymnasium.make_vec(env_id, 8), np.random.default_rng(seed)
        states, resetting = envs.reset(seed=seed)[0].argmax(axis=1), np.zeros(8, bool)
        q = np.zeros((envs.single_observation_space.shape[0], 2))
        if "no gamma" in bugs:
            gamma = 1.0
        for start in range(0, steps, 8):
            if start % target_every < 8:
                best = q.max(axis=1)
            actions = rng.integers(2, size=8)
            obs, rewards, terminated, truncated, _ = envs.step(actions)
            masks = terminated | truncated if "truncation" in bugs else terminated
            targets = rewards + gamma * best[obs.argmax(axis=1)] * ~masks
            for lane in range(8) if "autoreset" in bugs else np.flatnonzero(~resetting):
                at = states[lane], actions[lane]
                q[at] += rate * (1 - start / steps) * (targets[lane] - q[at])
            states, resetting = obs.argmax(axis=1), terminated | truncated
        return lambda obs: obs @ q

    return train


def reinforce(*bugs):
    """Return a `train` for REINFORCE with a linear policy, for either kind of action."""

    def train(env_id, gamma, steps, seed):
        env, rng = gymnasium.make(env_id), np.random.default_rng(seed)
        box = isinstance(env.action_space, gymnasium.spaces.Box)
        weights = rng.normal(size=env.observation_space.shape)
        see = (lambda obs: np.ones_like(obs) / 4) if "blind" in bugs else (lambda obs: obs)
        rate = -0.1 if "sign" in bugs else 0 if "frozen" in bugs else 0.1
        gamma = 0.99 if "no gamma" in bugs else 0 if "myopic" in bugs else gamma

        obs, scores, rewards = env.reset(seed=seed)[0], [], []
        for _ in range(steps):
            output = np.clip(see(obs) @ weights, -2, 2) if box else np.tanh(see(obs) @ weights / 2)
            if box:
                noise = rng.normal()
                action = np.array([output + noise])
            else:
                action = int(rng.random() < (1 + output) / 2)
                noise = action - (1 + output) / 2
            scores.append(noise * see(obs))
            obs, reward, terminated, _, _ = env.step(action)
            rewards.append(reward)
            if terminated:
                total = 0.0
                while scores:
                    total = rewards.pop() + gamma * total
                    weights += rate * (total - 0.5) * scores.pop()
                obs = env.reset()[0]
        return lambda obs: see(obs) @ weights if box else see(obs) @ weights > 0

    return train
