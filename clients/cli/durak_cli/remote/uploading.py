"""Packs a local bot and sends it, for `submit` and `challenge`."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from durak_cli.output.terminal import Progress, note
from durak_ladder.names import checked_name
from durak_protocol.metadata import CHUNK
from durak_protocol.v1 import ladder_pb2 as pb
from durak_referee.bots.arguments import find_bot, split_name
from durak_referee.bots.packing import left_out_notice, left_out_of, pack
from durak_referee.errors import BotError


@contextmanager
def packed(bot: str, name: str = "") -> Iterator[tuple[pb.Upload, Iterator[bytes]]]:
    """Yields an upload's header and its chunks, and shows how many of those have been taken."""
    with tempfile.TemporaryDirectory(prefix="durak-bots-") as scratch:
        chosen, bot = split_name(bot)
        found, typed = find_bot(bot, Path(scratch, "unpacked")), name or chosen
        if found.arguments:
            raise BotError(
                f"a ladder gets only a bot's files: add {shlex.join(found.arguments)} to `run` in "
                "its bot.toml, and name it without arguments"
            )
        name, file = checked_name(typed or found.name), pack(found, Path(scratch))
        if left_out := left_out_notice(left_out_of(found)):
            note(left_out)
        size = file.stat().st_size
        header = pb.Upload(file_name=file.name, size=size, name=name, name_is_default=not typed)
        with Progress(size, "bytes").shown() as progress:
            yield header, _chunks(file, progress)


def _chunks(file: Path, progress: Progress) -> Iterator[bytes]:
    with file.open("rb") as data:
        while chunk := data.read(CHUNK):
            yield chunk
            progress.advance(len(chunk))
