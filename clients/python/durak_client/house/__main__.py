"""`python -m durak_client.house NAME` runs a house bot."""

import gc
import importlib
import os
import sys

from durak_client import run

choose = importlib.import_module(f"durak_client.house.{sys.argv[1]}").choose
gc.freeze()
run(choose)
os._exit(0)  # Nothing needs saving, and an orderly exit takes as long as a short match.
