"""Runs matches, on this machine or on a cluster."""

from importlib.util import find_spec

from durak_ladder.executors.base import Executor
from durak_ladder.executors.this_machine import LocalExecutor
from durak_referee.errors import ArenaError
from durak_referee.spec import Sandbox

CLUSTER_PATIENCE = 60.0


def open_executor(
    jobs: int | None,
    cluster: str | None,
    sandbox: Sandbox | None,
    for_ever: bool = False,
    insecure: bool = False,
) -> Executor:
    """Opens an executor. With `for_ever`, as in a server, it outwaits a cluster that is away.

    A cluster off loopback needs TLS, unless the user allows it to be `insecure`.
    """
    if not cluster:
        return LocalExecutor(jobs)
    if find_spec("distributed") is None:
        raise ArenaError("--cluster needs Dask: in a clone of the arena, pip install '.[cluster]'")
    from durak_ladder.executors.cluster.executor import ClusterExecutor, require_protected

    if not insecure:
        require_protected(cluster)
    executor = ClusterExecutor(cluster, sandbox, None if for_ever else CLUSTER_PATIENCE)
    if not for_ever:
        try:
            executor.wait_for_workers()
        except BaseException:
            executor.close()
            raise
    return executor
