"""Runs the benchmarks named on the command line, or all. Exits with 1 if a target is missed."""

import subprocess
import sys

import analysis
import champion
import cluster
import contest
import finals
import friendlies
import intervals
import kits
import long_lived
import loops
import measure
import overhead
import referee
import release
import scale
import strength
import tuning
import waiting
import website

BENCHMARKS = {
    "speed": referee.speed,
    "release": release.release,
    "loops": loops.loops,
    "memory": referee.memory,
    "million": referee.million,
    "overhead": overhead.overhead,
    "scale": scale.scale,
    "long-lived": long_lived.long_lived,
    "waiting": waiting.waiting,
    "challenge": waiting.challenge,
    "website": website.website,
    "play": friendlies.play,
    "contest": contest.contest,
    "finals": finals.finals,
    "intervals": intervals.intervals,
    "kits": kits.kits,
    "analysis": analysis.analysis,
    "cluster": cluster.cluster,
    "strength": strength.strength,
    "champion": champion.champion,
    "trainer": champion.trainer,
    "tune": tuning.tune,
    "optimisers": tuning.optimisers,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"No benchmark is named {unknown.pop()}. There are: {', '.join(BENCHMARKS)}")
names = sys.argv[1:] or list(BENCHMARKS)
if len(names) > 1:
    # A ladder's thread never ends, so in one process it would work on beside the next benchmark.
    statuses = [subprocess.call([sys.executable, __file__, name]) for name in names]
    sys.exit(1 if any(statuses) else 0)
print(f"\n{names[0]}", flush=True)
BENCHMARKS[names[0]]()
sys.exit(1 if measure.misses else 0)
