import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from durak_rules.files import as_text


def read(data):
    return as_text(io.BytesIO(data)).read()


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"])))
@example("Дурак")
@example("Ж")
def test_unicode_is_never_taken_for_a_code_page(name):
    text = f'name = "{name}"\n'
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert read(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Michał", "cp1250"),
        ("Умный бот", "cp1251"),
        ("Kløver", "cp1252"),
        ("Ayşe Yılmaz", "cp1254"),
    ],
)
def test_the_code_pages_of_notepad_and_spreadsheets_are_read(name, encoding):
    text = f'name = "{name}"\nrun = "bot.py"\n'
    assert read(text.encode(encoding)) == text


def test_an_accent_long_after_the_start_is_read_as_utf8():
    text = "plain\n" * 100_000 + "Zoë"
    assert read(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("shift", range(4))
def test_a_long_file_is_read_wherever_chardet_stops_looking(encoding, shift):
    text = "x" * shift + "\N{PLAYING CARD BACK}\N{PLAYING CARD BACK}\n" * 30_000
    assert read(f"\ufeff{text}".encode(encoding).removeprefix(b"\xef\xbb\xbf")) == text
