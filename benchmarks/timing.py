"""How things are timed and printed."""

import statistics
import time


def seconds(*jobs, rounds=5):
    """Return each job's median time after a first call. The jobs take turns, to share any noise."""
    times = [[] for _ in jobs]
    for _ in range(1 + rounds):
        for job, taken in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            taken.append(time.perf_counter() - began)
    return [statistics.median(taken[1:]) for taken in times]


def duration(value):
    unit, scale = next(
        (u, s)
        for u, s in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9))
        if value * s >= 1 or u == "ns"
    )
    return f"{value * scale:.0f} {unit}" if value * scale >= 100 else f"{value * scale:#.3g} {unit}"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def compare(work, size, ours, peers, per=1, rounds=5, peers_per=None):
    """Print a row for each peer's job. Times are for one of `per` units, or of a peer's own."""
    mine, *theirs = seconds(ours, *peers.values(), rounds=rounds)
    mine /= per
    for name, taken in zip(peers, theirs, strict=True):
        taken /= peers_per[name] if peers_per else per
        row(work, size, name, duration(mine), duration(taken), f"{taken / mine:.1f}x")
