"""`durak train` teaches a network to play, and writes it as a bot."""

import fcntl
import os
import shlex
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from durak_cli.options import number
from durak_cli.output.install import mention_fast_build
from durak_cli.output.terminal import Progress, note, say
from durak_ladder.executors.cores import cores
from durak_ladder.project.kits import Language, starter_bot
from durak_referee.errors import ArenaError

BOT = '''"""Plays by the weights that `durak train` has learned."""

from pathlib import Path

from durak_client import run
from durak_client.training import Network

run(Network.load(Path(__file__).with_name("weights.npz")).choose)
'''


def train(
    folder: Annotated[Path, Argument(metavar="DIR")],
    minutes: Annotated[
        float, Option(metavar="M", min=0.01, max=1e6, help="How long to train, over all runs.")
    ] = 10,
    against: Annotated[
        str | None,
        Option(metavar="DIR", help="Train only against this trained bot, or against champion."),
    ] = None,
    jobs: Annotated[int | None, number("The processes that play. Default: one per core.")] = None,
    seed: Annotated[int, number("The seed of the first weights and the deals.", 0)] = 1,
) -> None:
    """Train a bot from nothing, by letting it play. The same command resumes."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Idle threads would spin in every process.
    try:
        from durak_client.trainer.run import Training, load_rival
    except ModuleNotFoundError as error:
        raise ArenaError(
            f"training needs {error.name}: in a clone, run pip install '.[training]'"
        ) from None
    mention_fast_build()
    progress = Progress(round(60 * minutes), "s")
    try:
        rival = load_rival(against) if against else None
        if against and not rival:
            raise ArenaError(f"--against takes champion or a trained bot's folder, not {against}")
        _claim(folder)
        training = Training(folder, seed)
        _write_bot(folder)
        if training.games:
            spent = f"{folder} has been trained for {training.seconds / 60:.1f} minutes already"
            is_done = training.seconds >= 60 * minutes
            note(f"{spent}. {'To train further, raise --minutes' if is_done else 'Resuming'}.")
        progress.done = round(training.seconds)
        try:
            with progress.shown():
                for scores in training.run(60 * minutes, jobs or cores(), rival):
                    each = ", ".join(f"{name} {score:.0%}" for name, score in scores.items())
                    progress.status = f"{training.games:,} games. Scores against {each}"
                    progress.advance(round(training.seconds) - progress.done)
        except (KeyboardInterrupt, SystemExit, BrokenExecutor):
            training.save()
            note("The training is saved, and the same command resumes it.")
            raise
    except (OSError, ValueError, BrokenExecutor) as error:
        raise ArenaError(f"cannot train in {folder}: {error}") from None
    say(f"The bot has learned from {training.games:,} games. To try it:\n")
    say(f"    durak match {shlex.quote(os.path.join(os.curdir, folder))} search")


def _claim(folder: Path) -> None:
    """Locks a new folder, or an earlier training's, for as long as this process lives."""
    if folder.is_file():
        raise ArenaError(f"{folder} is a file: name a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ArenaError(f"another durak train is running in {folder}") from None
    if any(folder.glob("[!.]*")) and not (folder / "checkpoint.npz").exists():
        raise ArenaError(f"{folder} holds other files, and no training: name a new folder")


def _write_bot(folder: Path) -> None:
    """Adds the program and the manifest, but keeps any that the user may have edited."""
    manifest = starter_bot(Language.python, Path(os.path.abspath(folder)).name)[Path("bot.toml")]
    manifest = manifest.replace(b'"*.py"', b'"*.py", "weights.npz"')
    for name, content in (("bot.py", BOT.encode()), ("bot.toml", manifest)):
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
