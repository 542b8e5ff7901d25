"""A small PPO in PyTorch, with bugs that can be switched on. It uses nothing from `probes`."""

import argparse

import gymnasium
import numpy as np
import torch
from torch import nn

LAMBDA, LANES, ROLLOUT, EPOCHS, MINIBATCHES = 0.95, 8, 32, 4, 2


def network(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), nn.Linear(32, outputs))


class PPO:
    def __init__(self, env_id, gamma, seed, bugs=(), next_step=False):
        torch.manual_seed(seed)
        self.bugs, self.next_step = bugs, next_step or "autoreset" in bugs
        self.gamma = 1.0 if "no gamma" in bugs else gamma
        mode = "NextStep" if self.next_step else "SameStep"
        self.envs = gymnasium.make_vec(env_id, LANES, vector_kwargs={"autoreset_mode": mode})
        self.obs, _ = self.envs.reset(seed=seed)
        self.actor, self.critic = network(self.obs.shape[1], 2), network(self.obs.shape[1], 1)
        self.optimiser = torch.optim.Adam([*self.actor.parameters(), *self.critic.parameters()])
        self.ended = self.terminated = np.zeros(LANES, bool)
        self.reward = np.zeros(LANES)

    def policy(self, obs):
        return torch.distributions.Categorical(logits=self.actor(obs), validate_args=False)

    def step(self):
        action = self.policy(torch.as_tensor(self.obs)).sample().numpy()
        obs, reward, terminated, truncated, info = self.envs.step(action)
        ended, final = terminated | truncated, obs.copy()
        for lane in np.flatnonzero(ended):
            if "previous obs" in self.bugs:
                final[lane] = self.obs[lane]
            elif not self.next_step and "reset obs" not in self.bugs:
                final[lane] = info["final_obs"][lane]
        if "truncation" in self.bugs:
            terminated = ended
        real = ~self.ended | (not self.next_step or "autoreset" in self.bugs)
        paid = self.reward if "late reward" in self.bugs else reward
        flags = (self.terminated, self.ended) if "late mask" in self.bugs else (terminated, ended)
        row = self.obs, action, paid, final, *flags, real
        self.obs, self.reward, self.terminated, self.ended = obs, reward, terminated, ended
        return row

    @torch.no_grad()
    def collect(self):
        columns = zip(*(self.step() for _ in range(ROLLOUT)), strict=True)
        obs, actions, rewards, finals, terminated, ended, real = (
            torch.as_tensor(np.array(column)) for column in columns
        )
        if "early mask" in self.bugs:
            terminated, ended = (torch.cat([x[1:], x[-1:]]) for x in (terminated, ended))
        if "no mask" in self.bugs:
            terminated = torch.zeros_like(terminated)
        values, next_values = self.critic(obs)[..., 0], self.critic(finals)[..., 0]
        advantages = rewards.float() + self.gamma * next_values * ~terminated - values
        for t in reversed(range(ROLLOUT - 1)):
            advantages[t] += self.gamma * LAMBDA * ~ended[t] * advantages[t + 1]
        log_chances = self.policy(obs).log_prob(actions)
        return [x[real] for x in (obs, actions, log_chances, advantages, advantages + values)]

    def loss(self, obs, actions, old_log_chances, advantages, returns):
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratio = (self.policy(obs).log_prob(actions) - old_log_chances).exp()
        gain = torch.min(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages).mean()
        values = self.critic(obs) if "broadcast" in self.bugs else self.critic(obs)[:, 0]
        return ((values - returns) ** 2).mean() + (gain if "sign" in self.bugs else -gain)

    def learn(self, steps):
        for start in range(0, steps, LANES * ROLLOUT):
            self.optimiser.param_groups[0]["lr"] = 0.01 * (1 - start / steps)
            batch = self.collect()
            for _ in range(EPOCHS):
                for rows in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
                    self.optimiser.zero_grad()
                    self.loss(*(x[rows] for x in batch)).backward()
                    self.optimiser.step()
        return self


def critic(*bugs, **settings):
    def train(env_id, gamma, steps, seed):
        ppo = PPO(env_id, gamma, seed, bugs, **settings).learn(steps)
        return lambda obs: ppo.critic(torch.as_tensor(obs))  # It still has a gradient.

    return train


def actor(*bugs, **settings):
    def train(env_id, gamma, steps, seed):
        ppo = PPO(env_id, gamma, seed, bugs, **settings).learn(steps)
        return lambda obs: ppo.actor(torch.as_tensor(obs)).argmax(dim=1)

    return train


# As a single-file script, for the recipe in docs/probes.md.
if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name, kind in ("env-id", str), ("gamma", float), ("total-timesteps", int), ("seed", int):
        parser.add_argument(f"--{name}", type=kind, required=True)
    args = parser.parse_args()
    agent = PPO(args.env_id, args.gamma, args.seed).learn(args.total_timesteps)
