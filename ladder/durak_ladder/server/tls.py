"""Loads the server's certificate, for both the website and gRPC."""

import re
import ssl
from base64 import b64decode
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import grpc

from durak_ladder.locations import is_loopback
from durak_ladder.settings import Settings
from durak_referee.errors import ArenaError

# gRPC's clients accept only RSA, P-256 and P-384. A certificate names its key's kind by such an id.
_USABLE_KEYS = ("06092a864886f70d010101", "06082a8648ce3d030107", "06052b81040022")


class Certificate(NamedTuple):
    for_website: ssl.SSLContext
    for_grpc: grpc.ServerCredentials


@dataclass
class Tls:
    """Each new connection gets the present `certificate`, which can be replaced at any time."""

    certificate: Certificate


def open_tls(settings: Settings) -> Tls | None:
    if settings.tls_cert or settings.tls_key:
        return Tls(load_certificate(settings))
    if is_loopback(settings.host) or settings.insecure:
        return None
    raise ArenaError(
        f"on {settings.host}, tokens would cross the network in the clear: give --tls-cert "
        "and --tls-key, or --insecure if a proxy or a private network protects them"
    )


def load_certificate(settings: Settings) -> Certificate:
    if not settings.tls_cert or not settings.tls_key:
        raise ArenaError("TLS needs both --tls-cert and --tls-key")
    try:
        # gRPC would report a wrong pair only as a port that it cannot bind.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        key, chain = Path(settings.tls_key).read_bytes(), Path(settings.tls_cert).read_bytes()
        first, *_ = re.findall(b"-BEGIN CERTIFICATE-+([^-]+)", chain)
    except (OSError, ValueError) as error:
        raise ArenaError(
            f"{settings.tls_cert} and {settings.tls_key} must be a certificate and its key, "
            f"in PEM and without a password: {error}"
        ) from None
    if not any(bytes.fromhex(kind) in b64decode(first) for kind in _USABLE_KEYS):
        raise ArenaError(
            f"{settings.tls_cert} has a kind of key, such as Ed25519 or P-521, with which gRPC "
            "fails every handshake: get a certificate for an RSA, P-256 or P-384 key"
        )
    return Certificate(context, grpc.ssl_server_credentials([(key, chain)]))
