"""The commands with which an organiser hosts a ladder and runs a contest."""

from durak_ladder.ratings import use_one_thread

use_one_thread()  # This must run before the modules of this package import numpy.
