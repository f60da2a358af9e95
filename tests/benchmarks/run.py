"""Runs the benchmarks named on the command line, or all. Exits with 1 if a target is missed."""

import sys

import cluster
import kits
import long_lived
import measure
import overhead
import referee
import scale
import strength
import waiting
import website

BENCHMARKS = {
    "speed": referee.speed,
    "memory": referee.memory,
    "million": referee.million,
    "overhead": overhead.overhead,
    "scale": scale.scale,
    "long-lived": long_lived.long_lived,
    "waiting": waiting.waiting,
    "website": website.website,
    "kits": kits.kits,
    "cluster": cluster.cluster,
    "strength": strength.strength,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"No benchmark is named {unknown.pop()}. There are: {', '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}")
    BENCHMARKS[name]()
sys.exit(1 if measure.misses else 0)
