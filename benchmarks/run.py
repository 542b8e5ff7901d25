"""Print the tables of docs/benchmarks.md. Name some parts to run only those."""

import sys

import calls
import indices
import own
import paths
import processes
import sweeps
from timing import heading

import agents
import gym_randomwalk  # noqa: F401

BESIDE_PEERS = [sweeps.walks, sweeps.bandits, calls.steps, calls.vector_steps, calls.choosing]
BESIDE_PEERS += [calls.training, paths.subclasses, paths.toy_text, paths.long_runs]
BESIDE_PEERS += [indices.regret_agents]
BESIDE_PEERS += [processes.command]
PARTS = {
    part.__name__: part for part in [*BESIDE_PEERS, processes.start_up, own.every_agent, own.growth]
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"unknown parts {sorted(unknown)}; the parts are {list(PARTS)}")
    agents.Agent.compile_after = 0  # So the first call compiles, and no timed one does.
    chosen = [part for name, part in PARTS.items() if name in (sys.argv[1:] or PARTS)]
    if chosen[0] in BESIDE_PEERS:
        heading("Beside peers", "Work", "Size", "Peer", "Ours", "Peer's", "Ratio")
    for part in chosen:
        part()
