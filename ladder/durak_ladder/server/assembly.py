"""Puts a whole arena together: the store, the runner, the gRPC service and the website."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from durak_ladder.arena.ladder import Ladder
from durak_ladder.arena.scheduling.runner import Runner
from durak_ladder.arena.uploads.intake import Intake
from durak_ladder.executors import open_executor
from durak_ladder.executors.cores import cores
from durak_ladder.server import grpc_port, http_port
from durak_ladder.server.grpc_service import LadderService
from durak_ladder.server.listening import in_background, listen
from durak_ladder.server.reloading import reload
from durak_ladder.server.tls import open_tls
from durak_ladder.settings import DEFAULT_WEB_PORT, Settings
from durak_ladder.store.db.database import Store
from durak_ladder.web.app import make_app
from durak_ladder.web.guide.markdown import about_html
from durak_ladder.web.site import Site


class Arena(NamedTuple):
    runner: Runner
    port: int
    web_port: int
    reload: Callable[[Callable[[], Settings]], None]


@contextmanager
def open_arena(data: Path, settings: Settings) -> Iterator[Arena]:
    """Opens the arena, which then answers requests. It plays once `runner.run` is called."""
    tls = open_tls(settings)
    about_html(settings)  # a wrong path fails now, and not in front of a visitor
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(data, create=True, url=settings.db)))
        stack.enter_context(store.serving())
        ladder = Ladder(store, settings.closes_at)
        intake = Intake(ladder, settings)
        rpc_listeners = stack.enter_context(listen(settings.host, [settings.port], "--port"))
        port = rpc_listeners[0].getsockname()[1]
        web_ports = [DEFAULT_WEB_PORT, 0] if settings.web_port is None else [settings.web_port]
        web_listeners = stack.enter_context(listen(settings.host, web_ports, "--web-port"))
        ladder.open_boards(settings.provisional_games, settings.seats)
        ladder.note_terms(settings.terms)
        limits = settings.limits if settings.sandbox else None
        executor = open_executor(
            settings.jobs, settings.cluster, limits, for_ever=True, insecure=settings.insecure
        )
        stack.enter_context(closing(executor))
        runner = Runner(ladder, settings, executor, intake)
        runner.check_sandbox()
        runner.tell_activity()  # this replaces what an earlier server left
        service = LadderService(ladder, settings, intake, executor.platform)
        site = make_app(Site(ladder, settings, intake, port, executor.platform))
        jobs = settings.jobs or cores()
        stack.enter_context(
            in_background(
                intake.serving(),  # first, so that no new request overtakes the waiting ones
                grpc_port.serving(service, rpc_listeners, tls, jobs),
                http_port.serving(site, settings, web_listeners, tls, jobs),
            )
        )
        yield Arena(
            runner, port, web_listeners[0].getsockname()[1], partial(reload, ladder, settings, tls)
        )
