import pytest
from support import write_bot

from durak_referee.bots.arguments import find_bot
from durak_referee.bots.packing import pack
from durak_referee.errors import BotError


def test_a_file_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    def refuse(archive, path, name):  # root may read any file, whatever its mode
        raise PermissionError(13, "Permission denied", str(path))

    write_bot(tmp_path / "bot/bot.toml", 'run = "bot.py"')
    bot = find_bot(str(tmp_path / "bot"), tmp_path)
    monkeypatch.setattr("zipfile.ZipFile.write", refuse)
    with pytest.raises(BotError, match=r"bot\.toml: Permission denied"):
        pack(bot, tmp_path)


def test_a_single_file_that_cannot_be_opened_is_named(tmp_path):
    path = write_bot(tmp_path / "bot.py", "pass")
    bot = find_bot(str(path), tmp_path)
    path.unlink()
    with pytest.raises(BotError, match=r"bot\.py: No such file"):
        pack(bot, tmp_path)
