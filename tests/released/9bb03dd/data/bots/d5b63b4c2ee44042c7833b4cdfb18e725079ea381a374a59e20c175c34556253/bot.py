"""Qualifies, and no longer starts once the organiser allows less scratch space."""

import shutil
import sys

from durak_client import run

if shutil.disk_usage("/tmp").total < 32 * 10**6:
    sys.exit("too little scratch space")
run(lambda turn: turn.rng.choice(turn.legal_moves))
