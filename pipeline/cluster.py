"""Join a Ray cluster, or start an embedded Ray that stays on this machine."""

import logging
import os
import secrets
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stderr, suppress
from pathlib import Path

from shotbook import ShotbookError
from shotbook.pipeline import s3
from shotbook.pipeline.loading import loading

WORKER_ENVIRONMENT = {
    # glibc hands each large freed block back to the kernel, and a network then spends a third of its
    # time in page faults. These keep the blocks in the process.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "OPENBLAS_NUM_THREADS": "1",
    # A stopped trial gets this long to end. After Ray's own 2 s, the next trial in its process would fail.
    "TUNE_FUNCTION_THREAD_TIMEOUT_S": "120",
}
SMALL_ROWS_BYTES = 256 * 2**20  # No pictures pass through the object store.
# Ray keeps the first token that it reads, so every embedded Ray of this process shares one.
_TOKEN = secrets.token_hex(32)


def under_ray_job() -> bool:
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def is_embedded() -> bool:
    """Whether Ray is one that this process started for itself, and cannot grow."""
    return os.environ.get("RAY_AUTH_TOKEN") == _TOKEN


def worker_environment() -> dict[str, str]:
    passed_on = ("SHOTBOOK_PRECISION", *s3.SETTINGS)
    return WORKER_ENVIRONMENT | {name: os.environ[name] for name in passed_on if name in os.environ}


@contextmanager
def ray_session(log_file: Path, cpus: int | None = None, object_store_bytes: int = SMALL_ROWS_BYTES) -> Iterator[None]:
    """Be connected to Ray, with its chatter sent to log_file. A Ray that the caller started is left running."""
    if cpus is not None and cpus < 1:
        raise ShotbookError(f"--cpus is {cpus}; it must be 1 or more")
    joining = bool(os.environ.get("RAY_ADDRESS", "local") != "local" or under_ray_job())
    # Ray reads some of these when it is imported.
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
        "RAY_AIR_NEW_OUTPUT": "0",  # The new one prints banners however quiet it is told to be.
        "TUNE_DISABLE_SIGINT_HANDLER": "1",  # With its handler, Ctrl-C would look like the end of a sweep.
    }
    with _environment(settings | ({} if joining else {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"})):
        with loading():
            import ray
            import ray.data

        with _logs_to(log_file):
            try:
                with (
                    nullcontext()
                    if ray.is_initialized()
                    else _joined()
                    if joining
                    else _embedded(cpus, object_store_bytes)
                ):
                    yield
            except ray.exceptions.RayError as error:
                logging.getLogger("ray").exception("A worker failed")
                cause = str(error).strip().splitlines()[-1]
                raise ShotbookError(f"a Ray worker failed: {cause} (more in {log_file.name})") from error


@contextmanager
def _joined() -> Iterator[None]:
    import ray

    try:
        ray.init(log_to_driver=False)
    except ConnectionError as error:
        raise ShotbookError(f"cannot join the Ray cluster at {os.environ.get('RAY_ADDRESS')}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _embedded(cpus: int | None, object_store_bytes: int) -> Iterator[None]:
    import ray

    real_home = str(Path.home())
    security = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": _TOKEN}
    settings = security | WORKER_ENVIRONMENT | {"RAY_enable_worker_prestart": "0"}  # None would have our environment.
    with tempfile.TemporaryDirectory(prefix="shotbook") as home, _environment(settings):
        # Ray asks three cloud metadata addresses who they are, unless it finds this file in HOME.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        try:
            with _environment({"HOME": home}):
                ray.init(
                    address="local",
                    num_cpus=cpus or _usable_cpus(),
                    object_store_memory=object_store_bytes,
                    include_dashboard=False,
                    log_to_driver=False,
                    runtime_env={"env_vars": {"HOME": real_home}},
                )
            yield
        finally:
            ray.shutdown()


def _usable_cpus() -> int | None:
    """Ray counts a container's CPUs by itself, but not an affinity mask's."""
    return os.process_cpu_count() if os.process_cpu_count() != os.cpu_count() else None


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _logs_to(log_file: Path) -> Iterator[None]:
    handler = logging.FileHandler(log_file, encoding="utf-8")
    handler.handleError = lambda record: None  # type: ignore[method-assign]  # The disk may be full.
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    with ExitStack() as undo:
        undo.callback(_close, handler)
        for logger in map(logging.getLogger, ("ray", "ray.data", "ray.train", "ray.tune")):
            undo.callback(vars(logger).update, handlers=logger.handlers, propagate=logger.propagate)
            undo.callback(logger.setLevel, logger.level)
            logger.handlers, logger.propagate = [handler], False
            logger.setLevel(logging.INFO)
        undo.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: logging.getLogger("ray").warning("%s", message)
        # Ray's C++ core writes straight to descriptor 2. That goes to the log, and Python keeps the terminal.
        terminal = undo.enter_context(os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace"))
        if sys.stderr is sys.__stderr__:
            undo.enter_context(redirect_stderr(terminal))
        undo.callback(os.dup2, terminal.fileno(), 2)
        with log_file.open("a") as log:
            os.dup2(log.fileno(), 2)
        yield


def _close(handler: logging.Handler) -> None:
    with suppress(OSError):
        handler.close()
