"""`python -m durak_client.house NAME` runs a house bot."""

import importlib
import sys

from durak_client import run

run(importlib.import_module(f"durak_client.house.{sys.argv[1]}").choose)
