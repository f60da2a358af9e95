"""The connection to a ladder, and the login that is remembered for it."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from durak_ladder.locations import DEFAULT_PORT, is_loopback, join_address
from durak_protocol.metadata import Metadata, bearer, is_own_error
from durak_referee.errors import ArenaError

if TYPE_CHECKING:
    import grpc

    from durak_protocol.v1.ladder_pb2_grpc import LadderServiceStub
    from durak_referee.running.host import Platform

CALL_SECONDS = 60
# A full ladder drops idle connections, perhaps just as a call sets out. Reads are safe to repeat.
_READS = """WhoAmI GetEntry GetLog GetStandings GetVersion ListVersions ListMatches GetHeadToHead
    GetRecords GetPlatform"""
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

Server = Annotated[
    str | None,
    typer.Option(envvar="DURAK_SERVER", metavar="HOST:PORT", help="Unset, your login's ladder."),
]
Token = Annotated[
    str | None, typer.Option(envvar="DURAK_TOKEN", metavar="TEXT", help="Unset, your login's.")
]
Authority = Annotated[
    Path | None,
    typer.Option("--tls-ca", metavar="FILE", help="Use TLS, and trust this certificate."),
]
Insecure = Annotated[
    bool, typer.Option("--insecure", help="Use no TLS, though the ladder is on another machine.")
]


class Connection(NamedTuple):
    ladder: "LadderServiceStub"
    metadata: Metadata


@dataclass(frozen=True)
class Login:
    server: str = f"127.0.0.1:{DEFAULT_PORT}"
    token: str = ""
    tls_ca: str = ""
    insecure: bool = False

    @staticmethod
    def of(server: str | None, token: str | None, tls_ca: Path | None, insecure: bool) -> "Login":
        """The flags, filled in from the saved login if that is for the same server."""
        saved = _saved()
        address = _address(server) if server else saved.server
        if address != saved.server:
            saved = Login(address)
        token = (token or saved.token).strip()
        if not (token.isascii() and token.isprintable()):
            raise ArenaError("that is not a token: copy it again, as the organiser gave it")
        authority = str(tls_ca.absolute()) if tls_ca else saved.tls_ca
        return Login(address, token, authority, insecure or saved.insecure)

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
    def connected(self) -> Iterator[Connection]:
        import grpc

        from durak_protocol.v1.ladder_pb2_grpc import LadderServiceStub

        try:
            with self._channel() as channel:
                yield Connection(LadderServiceStub(channel), bearer(self.token))
        except grpc.RpcError as error:
            raise ArenaError(self._complaint(error)) from None

    def platform(self) -> "Platform":
        from durak_protocol.v1 import ladder_pb2 as pb
        from durak_referee.running.host import Platform

        with self.connected() as (ladder, _):
            its = ladder.GetPlatform(pb.GetPlatformRequest(), CALL_SECONDS)
        machine = its.system, its.processor, its.processor_model, its.c_library
        lists = (dict(sorted(found.items())) for found in (its.runtimes, its.python_packages))
        return Platform(*machine, *lists)

    def _is_local(self) -> bool:
        return is_loopback(self.server.rpartition(":")[0])

    def _uses_tls(self) -> bool:
        return bool(self.tls_ca) or not (self.insecure or self._is_local())

    def _channel(self) -> "grpc.Channel":
        import grpc

        options: list[tuple[str, object]] = [
            ("grpc.service_config", json.dumps({"methodConfig": [_RETRIES]})),
            ("grpc.enable_http_proxy", int(not self._is_local())),
        ]
        if not self._uses_tls():
            return grpc.insecure_channel(self.server, options)
        trusted = _certificate(Path(self.tls_ca)) if self.tls_ca else None
        return grpc.secure_channel(self.server, grpc.ssl_channel_credentials(trusted), options)

    def _complaint(self, error: "grpc.RpcError") -> str:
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
        raise typer.BadParameter(f"write it as HOST:PORT, not {text!r}", param_hint="--server")
    return join_address(written[1].lower(), int(written[2] or DEFAULT_PORT))


def _login_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "durak", "login.json")


def _saved() -> Login:
    try:
        saved = json.loads(_login_file().read_bytes())
        return Login(**{key: type(old)(saved.get(key, old)) for key, old in vars(Login()).items()})
    except FileNotFoundError:
        return Login()
    except (OSError, ValueError, AttributeError) as error:
        raise ArenaError(f"cannot read {_login_file()} ({error}): delete it, and log in") from None
