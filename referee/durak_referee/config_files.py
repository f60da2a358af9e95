"""Reads the files in which users write settings, and says what is wrong in one.

Pydantic is slow to load, so a module with a model is imported only where its file is read.
"""

import difflib
import io
import tomllib
from contextlib import suppress
from datetime import date, time
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from durak_referee.errors import ArenaError
from durak_referee.text import one_line
from durak_rules.files import as_text

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound="BaseModel")

MAX_BYTES = 64 * 1024
MOST_SHOWN = 200
# The keys are the first words of pydantic's names for its errors.
_KINDS = {
    "bool": "true or false",
    "int": "a whole number",
    "string": "text in quotes",
    "list": "a list",
    "dict": "a table",
    "model": "a table",
}


class RuleError(ValueError):
    """A model's validator raises this with text that follows the key, such as "must be even".

    For any other `ValueError`, the user is shown the field's description.
    """


def small_text(path: Path) -> str:
    """Reads a file of up to 64 KiB, in whichever encoding it was saved."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ArenaError(f"{path.name} is over the limit of 64 KiB")
        # No-break spaces come with text that is copied from a web page.
        return as_text(io.BytesIO(data)).read().replace("\N{NO-BREAK SPACE}", " ")
    except OSError as error:
        raise ArenaError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ArenaError(f"{path.name} cannot be read as text: save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    """Reads a TOML file, and puts its top-level keys in lower case."""
    try:
        return {key.lower(): value for key, value in tomllib.loads(small_text(path)).items()}
    except (ValueError, RecursionError) as error:
        raise ArenaError(
            f"{path.name} is not valid TOML: {shortened(str(error))}. "
            "Put text in straight quotes, write paths with /, and times with their seconds"
        ) from None


def checked(
    model: type[Model],
    values: dict[str, Any],
    file: Path | str,
    context: object = None,
    failure: type[ArenaError] = ArenaError,
) -> Model:
    """Validates the `values` of a `file` as a model, or raises `failure` for the first mistake.

    A field's `description` says what it must be, and `repr=False` keeps its value out of messages.
    """
    from pydantic import ValidationError

    try:
        return model.model_validate(values, context=context, by_alias=True, by_name=False)
    except ValidationError as error:
        raise failure(f"{file}{_complaint(model, values, error.errors()[0])}") from None


def _complaint(model: type["BaseModel"], values: dict[str, Any], fault: "ErrorDetails") -> str:
    """Returns the part of an error message that follows the file's name."""
    kind, location = fault["type"], [str(part) for part in fault["loc"]]
    key, value = shortened(".".join(location)), fault["input"]
    field = model.model_fields.get(location[0])
    if kind == "extra_forbidden":
        near = None if field else difflib.get_close_matches(key, model.model_fields, 1, 0)
        return f": there is no setting {key}" + (f". Did you mean {near[0]}?" if near else "")
    if isinstance(broken := fault.get("ctx", {}).get("error"), RuleError):
        return f": {key} {broken}"
    wanted = _KINDS.get(kind.partition("_")[0], "something else")
    if field and field.description:  # It describes the whole setting, even if one item is wrong.
        key, value, wanted = location[0], values.get(location[0]), field.description
    if kind == "missing":
        return f" needs {key}" + (f", {wanted}" if field and field.description else "")
    with suppress(ValueError, RecursionError):  # The value may be too long or deep to show.
        if field and field.repr:
            shown = value.isoformat() if isinstance(value, date | time) else repr(value)
            wanted += f", not {shortened(shown)}"
    return f": {key} must be {wanted}"


def shortened(text: str) -> str:
    """Makes a stranger's text short and safe enough for a message."""
    return one_line(text[:MOST_SHOWN]) + "..." * (len(text) > MOST_SHOWN)
