"""Start or join a Ray, and bring each job's results back from nodes that share no folder."""

import contextlib
import io
import os
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from adapt.results import Stage, staged_results


@contextlib.contextmanager
def connected(init: dict[str, Any]) -> Iterator[Stage]:
    """Hold the connection that Hydra's launcher then uses; gives the jobs' `staged_results`.

    Args:
        init: the arguments of `ray.init`. Without an address here or in `RAY_ADDRESS`, a Ray
            starts that other machines cannot reach.
    """
    address = init.get("address") or os.environ.get("RAY_ADDRESS") or "local"
    init = {"include_dashboard": False} | init | {"address": address}
    environment = {"RAY_USAGE_STATS_ENABLED": "0"}
    if address == "local":
        # Despite its name, this keeps Ray on loopback on any system, which `_node_ip_address`
        # does not. Ray reads it when it is imported.
        environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with mock.patch.dict(os.environ, environment):
        import ray

        with ray.init(**init):
            if address == "local":
                yield staged_results
            else:
                with _receiving() as queue:
                    yield partial(_sent_results, queue)


@contextlib.contextmanager
def _receiving() -> Iterator[Any]:
    """A queue whose archives this process unpacks as they come.

    Hydra hands over what jobs return only when all have, and so never if one is lost.
    """
    import ray
    from ray.util.queue import Queue
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    queue = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})

    def receive() -> None:
        for out, inputs, content in iter(queue.get, None):
            with (
                staged_results(out, inputs) as folder,
                tarfile.open(fileobj=io.BytesIO(content)) as archive,
            ):
                archive.extractall(folder, filter="data")

    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(receive)
        try:
            yield queue
        finally:
            queue.put(None)
        received.result()


@contextlib.contextmanager
def _sent_results(
    queue: Any, out: Path, inputs: Iterable[Path] = (), done: Callable[[Path], object] | None = None
) -> Iterator[Path]:
    """As `staged_results`, for an `out` on the machine that holds the queue."""
    content = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="simadapt-") as scratch:
        yield Path(scratch)
        with tarfile.open(fileobj=content, mode="w") as archive:
            archive.add(scratch, ".")
    queue.put((out, list(inputs), content.getvalue()))
    if done:
        done(out)
