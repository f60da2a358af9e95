"""Puts changed settings and a renewed certificate in force, while the server runs."""

import logging
from collections.abc import Callable

from durak_ladder.arena.ladder import Ladder
from durak_ladder.server.tls import Tls, load_certificate
from durak_ladder.settings import Settings
from durak_ladder.web.guide.markdown import about_html

NEED_A_RESTART = {
    *("host", "port", "web_port", "trusted_proxies", "insecure", "db", "jobs", "cluster"),
    *("sandbox", "memory_mb", "processes", "scratch_mb", "seats", "match_games"),
}

log = logging.getLogger("ladder")


def reload(
    ladder: Ladder, settings: Settings, tls: Tls | None, read: Callable[[], Settings]
) -> None:
    """Changes `settings`, which the whole server shares. If anything is wrong, none change."""
    try:
        written = read()
        changed = {key: value for key, value in written if value != getattr(settings, key)}
        # Turning TLS on or off changes what both ports speak.
        fixed = NEED_A_RESTART | (set() if tls and written.tls_cert else {"tls_cert", "tls_key"})
        live = {key: value for key, value in written if key not in fixed}
        new = settings.model_copy(update=live)
        certificate = tls and load_certificate(new)
        about_html(new)
        if new.provisional_games != settings.provisional_games:
            ladder.open_boards(new.provisional_games, new.seats)
        ladder.note_terms(new.terms)
    except Exception as error:  # No mistake in a file may stop a running server.
        log.error("Nothing is reloaded, and the old settings stay in force: %s", error)
        return
    vars(settings).update(live)  # No other code may do this, so the model is frozen.
    ladder.closes_at = new.closes_at
    if tls and certificate:
        tls.certificate = certificate
    if waiting := [key for key in changed if key in fixed]:
        log.warning("These settings change only with a restart: %s", ", ".join(waiting))
    applied = ", ".join(key for key in changed if key in live) or "none"
    log.info("Reloaded the settings%s. Changed: %s", " and the certificate" * bool(tls), applied)
