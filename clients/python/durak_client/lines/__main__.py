"""`python -m durak_client.lines TABLES COMMAND...`, as the referee starts a bot of lines."""

import gc
import os
import sys

from durak_client import stream
from durak_client.lines.bridge import Bridge

bridge = Bridge(sys.argv[2:])
gc.freeze()
stream.play(int(sys.argv[1]), bridge.replies)
bridge.finish()
os._exit(0)  # there is nothing to save, and an orderly exit takes as long as a short match
