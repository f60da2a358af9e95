"""Connects to a ladder, by the flags and by the login that `durak login` saved."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import grpc
from typer import BadParameter, Option

from durak_ladder.locations import DEFAULT_PORT, is_loopback, join_address
from durak_protocol.metadata import Metadata, bearer, is_own_error
from durak_protocol.v1.ladder_pb2_grpc import LadderServiceStub
from durak_referee.errors import ArenaError

CALL_SECONDS = 60
POLL_SECONDS = 0.3
# A full ladder drops idle connections, perhaps just as a call sets out. Reads are safe to repeat.
_READS = """WhoAmI GetEntry GetLog GetStandings GetVersion ListVersions ListMatches GetHeadToHead
    GetRecords GetPlatform GetChallenge ListChallenges Download"""
_RETRIES = {
    "name": [{"service": "durak_protocol.v1.LadderService", "method": m} for m in _READS.split()],
    "retryPolicy": {
        "maxAttempts": 3,
        "initialBackoff": "0.1s",
        "maxBackoff": "1s",
        "backoffMultiplier": 2,
        "retryableStatusCodes": ["UNAVAILABLE"],
    },
}


class Connection(NamedTuple):
    ladder: LadderServiceStub
    metadata: Metadata


@dataclass(frozen=True)
class ServerFlags:
    """These flags say how to reach a ladder."""

    server: Annotated[
        str | None,
        Option(
            envvar="DURAK_SERVER",
            metavar="HOST:PORT",
            help=f"The ladder. Default: your login's, or 127.0.0.1:{DEFAULT_PORT}.",
        ),
    ] = None
    tls_ca: Annotated[
        Path | None, Option(metavar="FILE", help="Use TLS, and trust this certificate.")
    ] = None
    insecure: Annotated[
        bool, Option("--insecure", help="Use no TLS, although the ladder is on another machine.")
    ] = False

    def login(self, token: str | None = None) -> "Login":
        """Returns the flags, filled in from the saved login if that is for the same server."""
        saved = _saved_login()
        address = _address(self.server) if self.server else saved.server
        if address != saved.server:
            saved = Login(address)
        token = (token or saved.token).strip()
        if not (token.isascii() and token.isprintable()):
            raise ArenaError("that is not a token: copy it again, as the organiser gave it")
        authority = str(self.tls_ca.absolute()) if self.tls_ca else saved.tls_ca
        return Login(address, token, authority, self.insecure or saved.insecure)

    def connect(self) -> AbstractContextManager[Connection]:
        return self.login().connect()


@dataclass(frozen=True)
class LoginFlags(ServerFlags):
    """These flags log in to a ladder."""

    token: Annotated[
        str | None,
        Option(envvar="DURAK_TOKEN", metavar="TEXT", help="Your token. Default: your login's."),
    ] = None

    def connect(self) -> AbstractContextManager[Connection]:
        return self.login(self.token).connect()


@dataclass(frozen=True)
class Login:
    """A ladder's address and a user's token. These fields are the keys of login.json."""

    server: str = f"127.0.0.1:{DEFAULT_PORT}"
    token: str = ""
    tls_ca: str = ""
    insecure: bool = False

    def save(self) -> Path:
        path = _login_file()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            draft.unlink(missing_ok=True)
            draft.touch(0o600)
            draft.write_text(json.dumps(asdict(self), indent=2))
            return draft.replace(path)
        except OSError as error:
            raise ArenaError(f"cannot write {path}: {error.strerror}") from None

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Opens a channel. A call that fails in the block raises an error that names the fix."""
        try:
            with self._channel() as channel:
                yield Connection(LadderServiceStub(channel), bearer(self.token))
        except grpc.RpcError as error:
            raise ArenaError(self._explain(error)) from None

    def _is_local(self) -> bool:
        return is_loopback(self.server.rpartition(":")[0])

    def _uses_tls(self) -> bool:
        return bool(self.tls_ca) or not (self.insecure or self._is_local())

    def _channel(self) -> grpc.Channel:
        options: list[tuple[str, object]] = [
            ("grpc.service_config", json.dumps({"methodConfig": [_RETRIES]})),
            ("grpc.enable_http_proxy", int(not self._is_local())),
        ]
        if not self._uses_tls():
            return grpc.insecure_channel(self.server, options)
        trusted = _certificate(Path(self.tls_ca)) if self.tls_ca else None
        return grpc.secure_channel(self.server, grpc.ssl_channel_credentials(trusted), options)

    def _explain(self, error: grpc.RpcError) -> str:
        details, code = error.details() or "", error.code().name
        if code == "UNIMPLEMENTED":
            return f"what answers at {self.server} is not a ladder, or is an older one"
        from_ladder = is_own_error(error.trailing_metadata() or ())
        if proxied := not from_ladder and re.search(r"http2 header with status: (\d+)", details):
            if proxied[1] == "413":
                return (
                    f"the upload is too large for the proxy in front of {self.server}: make the "
                    "bot smaller, or ask the organiser to raise the proxy's limit"
                )
            return (
                f"a web server at {self.server} answers with HTTP status {proxied[1]}, in place of "
                "a ladder: check --server against the site's Take part page, or ask the organiser"
            )
        if code in ("DEADLINE_EXCEEDED", "UNAVAILABLE") and not from_ladder:
            hint = (
                "For a private certificate give --tls-ca, and for a ladder without TLS --insecure"
                if self._uses_tls()
                else "If it uses TLS, give --tls-ca"
            )
            return (
                f"no ladder answers at {self.server}. Check --server, and that `durak serve` "
                f"runs there. {hint}. ({details[-150:]})"
            )
        return details


def _certificate(path: Path) -> bytes:
    try:
        pem = path.read_bytes()
    except OSError as error:
        raise ArenaError(f"cannot read {path}: {error.strerror}") from None
    if b"-----BEGIN " not in pem:
        raise ArenaError(
            f"{path} is not a certificate in PEM: use the file as the organiser gave it"
        )
    return pem


def _address(text: str) -> str:
    written = re.fullmatch(r"(?:\w+://)?(\[[\w:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?/?", text.strip())
    if not written:
        raise BadParameter(f"write it as HOST:PORT, not {text!r}", param_hint="--server")
    return join_address(written[1].lower(), int(written[2] or DEFAULT_PORT))


def _login_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "durak", "login.json")


def _saved_login() -> Login:
    try:
        saved = json.loads(_login_file().read_bytes())
        return Login(**{key: type(old)(saved.get(key, old)) for key, old in vars(Login()).items()})
    except FileNotFoundError:
        return Login()
    except (OSError, ValueError, AttributeError) as error:
        raise ArenaError(f"cannot read {_login_file()} ({error}): delete it, and log in") from None
