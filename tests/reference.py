"""Each algorithm as a plain loop over whole episodes, straight from its definition."""

import numpy as np
from scipy import optimize, special


def chances(q, epsilon=0.1, tau=None):
    if tau:
        return np.exp(q / tau) / np.exp(q / tau).sum()
    return epsilon / len(q) + (1 - epsilon) * (q == q.max()) / (q == q.max()).sum()


def n_step_return(episode, t, n, gamma, value_after):
    steps = episode[t : t + n]
    rewards = sum(gamma**i * step[2] for i, step in enumerate(steps))
    return (
        rewards if steps[-1][4] else rewards + gamma ** len(steps) * value_after(t + len(steps) - 1)
    )


def n_step_td(episodes, v, *, n=10**6, alpha, gamma, first_visit=False, features=None, ratios=None):
    x, counts = np.eye(len(v)) if features is None else features, np.zeros(len(v))
    for episode in episodes:
        for t, (s, *_) in enumerate(episode):
            if first_visit and s in [step[0] for step in episode[:t]]:
                continue
            g = n_step_return(episode, t, n, gamma, lambda i, e=episode, v=v: v @ x[e[i][3]])
            counts += x[s]
            rho = 1 if ratios is None else np.prod([ratios[u[:2]] for u in episode[t : t + n]])
            v += (1 / counts[s] if alpha is None else alpha) * rho * (g - v @ x[s]) * x[s]
    return x @ v


def importance_sampling(episodes, v, *, ratios, gamma, weighted, first_visit, alpha=None):
    """Equations 5.5 and 5.6 of Sutton and Barto or, given `alpha`, a constant step toward them."""
    seen = [[] for _ in v]
    for episode in episodes:
        for t, (s, *_) in enumerate(episode):
            if first_visit and s in [step[0] for step in episode[:t]]:
                continue
            g = n_step_return(episode, t, 10**6, gamma, lambda i, e=episode: v[e[i][3]])
            rho = np.prod([ratios[step[:2]] for step in episode[t:]])
            seen[s].append((rho, g))
            rhos, returns = np.transpose(seen[s])
            if alpha is not None:
                v[s] += alpha * (rho * (g - v[s]) if weighted else rho * g - v[s])
            elif total := rhos.sum() if weighted else len(rhos):
                v[s] = rhos @ returns / total
    return v


def td_lambda(
    episodes, v, *, lambda_, alpha, gamma, trace="accumulating", updates="step", features=None
):
    x = np.eye(len(v)) if features is None else features
    for episode in episodes:
        z, used = np.zeros_like(v), v if updates == "step" else v.copy()
        for s, _, reward, after, terminated, _ in episode:
            z *= gamma * lambda_
            z = np.maximum(z, x[s]) if trace == "replacing" else z + x[s]
            v += alpha * (reward + gamma * used @ x[after] * (not terminated) - used @ x[s]) * z
    return x @ v


def repeated_presentations(episodes, v, *, lambda_, gamma):
    """Sum TD(λ)'s increments over all the data, again and again, until nothing changes."""
    alpha = 1 / sum(map(len, episodes))
    settings = {"lambda_": lambda_, "alpha": alpha, "gamma": gamma, "updates": "episode"}
    while True:
        change = sum(td_lambda([episode], v.copy(), **settings) - v for episode in episodes)
        v += change
        if np.abs(change).max() < 1e-13:
            return v


def _lambda_mix(episode, t, lambda_, gamma, value_after):
    returns = [
        n_step_return(episode, t, n + 1, gamma, value_after) for n in range(len(episode) - t)
    ]
    shorter = sum((1 - lambda_) * lambda_**i * g for i, g in enumerate(returns[:-1]))
    return shorter + lambda_ ** (len(returns) - 1) * returns[-1]


def lambda_return(episodes, v, *, lambda_, alpha, gamma, features=None):
    x = np.eye(len(v)) if features is None else features
    for episode in episodes:
        frozen = [v @ x[step[3]] for step in episode]
        for t, (s, *_) in enumerate(episode):
            g = _lambda_mix(episode, t, lambda_, gamma, frozen.__getitem__)
            v += alpha * (g - v @ x[s]) * x[s]
    return x @ v


def online_lambda_return(episodes, v, *, lambda_, alpha, gamma, features=None):
    """Redo the episode at each horizon (Sutton and Barto, section 12.4). `alpha` may be f(step)."""
    x, done = np.eye(len(v)) if features is None else features, 0
    for episode in episodes:
        first, seen = v.copy(), []
        for horizon in range(1, len(episode) + 1):
            seen.append(v @ x[episode[horizon - 1][3]])
            v = first.copy()
            for t, (s, *_) in enumerate(episode[:horizon]):
                g = _lambda_mix(episode[:horizon], t, lambda_, gamma, seen.__getitem__)
                v += (alpha(done + t + 1) if callable(alpha) else alpha) * (g - v @ x[s]) * x[s]
        done += len(episode)
    return x @ v


def batch(episodes, v, *, n, gamma):
    """Present all the data, with small steps, until nothing changes."""
    terms = []
    for episode in episodes:
        for t, (s, *_) in enumerate(episode):
            rewards = n_step_return(episode, t, n, gamma, lambda i: 0)
            discount = n_step_return(episode, t, n, gamma, lambda i: 1) - rewards
            terms.append((s, rewards, discount, episode[t : t + n][-1][3]))
    s, rewards, discount, later = map(np.array, zip(*terms, strict=True))
    while True:
        change = np.bincount(s, rewards + discount * v[later] - v[s], len(v)) / len(terms)
        v += change
        if np.abs(change).max() < 1e-14:
            return v


def _next_value(episode, i, q, kind, **exploration):
    row = q[episode[i][3]]
    if kind == "taken" and i + 1 < len(episode):
        return row[episode[i + 1][1]]
    return row.max() if kind == "greatest" else chances(row, **exploration) @ row


def control(episodes, q, *, kind, n=1, alpha, gamma, **exploration):
    counts = np.zeros_like(q)
    for episode in episodes:
        for t, (s, a, *_) in enumerate(episode):
            g = n_step_return(
                episode, t, n, gamma, lambda i, e=episode: _next_value(e, i, q, kind, **exploration)
            )
            counts[s, a] += 1
            q[s, a] += (1 / counts[s, a] if alpha is None else alpha) * (g - q[s, a])
    return q


def sarsa_lambda(episodes, q, *, lambda_, alpha, gamma, trace="accumulating", **exploration):
    for episode in episodes:
        z = np.zeros_like(q)
        for t, (s, a, reward, _, terminated, _) in enumerate(episode):
            future = 0 if terminated else _next_value(episode, t, q, "taken", **exploration)
            z *= gamma * lambda_
            z[s, a] = 1 if trace == "replacing" else z[s, a] + 1
            q += alpha * (reward + gamma * future - q[s, a]) * z
    return q


def kl_ucb(paid, *, c=0, trials=1):
    """Return each arm's score, given the list of its rewards."""
    log_t = np.log(max(1, sum(map(len, paid))))
    allowance, scores = log_t + c * np.log(max(1, log_t)), []
    for rewards in paid:
        if not rewards:
            scores.append(np.inf)
            continue
        p, n, top = np.mean(rewards) / trials, len(rewards) * trials, 1 - 1e-15

        def excess(q, p=p, n=n):
            return n * (special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)) - allowance

        is_full = p >= top or excess(top) < 0
        scores.append(trials * (1 if is_full else optimize.brentq(excess, p, top, xtol=1e-14)))
    return np.array(scores)


def exp3(pulls, arms, *, epsilon, trials):
    """Return the chances after these (arm, reward) pairs, by the paper's own weights."""
    weights = np.ones(arms)
    for arm, reward in [*pulls, (0, 0)]:
        p = (1 - epsilon) * weights / weights.sum() + epsilon / arms
        weights[arm] *= np.exp(epsilon * reward / trials / p[arm] / arms)
    return p


def gradient_bandit(episodes, h, *, alpha, baseline):
    paid = [[] for _ in h]
    for s, a, reward, *_ in (step for episode in episodes for step in episode):
        paid[s].append(reward)
        advantage = reward - baseline * np.mean(paid[s])
        h[s] += alpha * advantage * (np.eye(h.shape[1])[a] - chances(h[s], tau=1))
    return h
