"""The entry point of `durak`. It lets a match's referees load while the command itself does."""

import atexit
import gc
import sys


def start() -> None:
    # Imports make many objects but no garbage, and nothing needs collecting at the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if sys.argv[1:2] in (["match"], ["tournament"]):
        from durak_referee.match import start_workers

        start_workers(2)  # Even one deal has two legs.
    from durak_cli.main import main

    main()


if __name__ == "__main__":
    start()
