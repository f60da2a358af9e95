"""Where the files outside the packages are.

A wheel has copies of them, laid out as in a checkout. An editable install reads the originals.
"""

from pathlib import Path

LIBRARY = Path(__file__).parents[2]
"""The folder that holds this package."""
_COPIES = Path(__file__).parent / "checkout"
IS_CHECKOUT = not _COPIES.is_dir()
ROOT = LIBRARY.parent if IS_CHECKOUT else _COPIES
