"""Stable-Baselines3's learners, unpatched, as the probes call them."""

import torch
from stable_baselines3 import DQN, PPO, SAC

SETTINGS = {
    PPO: {"n_steps": 256, "batch_size": 128, "n_epochs": 4},
    DQN: {"target_update_interval": 100, "train_freq": 8, "exploration_final_eps": 0.3},
    SAC: {"ent_coef": 0.0, "tau": 0.1, "train_freq": 8, "batch_size": 64},
}


def learn(cls, env_id, gamma, steps, seed):
    small = {"policy_kwargs": {"net_arch": [32]}, "learning_rate": 3e-3, "device": "cpu"}
    return cls("MlpPolicy", env_id, gamma=gamma, seed=seed, **small, **SETTINGS[cls]).learn(steps)


def critic(cls):
    def train(*arguments):
        model = learn(cls, *arguments)

        def values(obs):
            obs = torch.as_tensor(obs)
            if cls is SAC:
                return model.critic(obs, model.actor(obs, deterministic=True))[0]
            return model.q_net(obs) if cls is DQN else model.policy.predict_values(obs)

        return values

    return train


def actor(cls):
    def train(*arguments):
        model = learn(cls, *arguments)
        return lambda obs: model.predict(obs, deterministic=True)[0]

    return train
