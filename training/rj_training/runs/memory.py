"""Whether a run fits in the memory that this process may have."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import psutil

from rj_env.errors import InputError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_fits(needs: Mapping[str, float]) -> None:
    """Refuse `Settings.memory_needs` that come to more than there is."""
    free, bound = min(_bounds())
    if needs and sum(needs.values()) > free:
        largest = max(needs, key=needs.__getitem__)
        raise InputError(
            f"This run needs about {sum(needs.values()) / 1e9:,.1f} GB of memory, and {bound} leaves it "
            f"{max(free, 0) / 1e9:,.1f} GB. Lower {largest}."
        )


@contextlib.contextmanager
def exhaustion_explained() -> Iterator[None]:
    """For what `check_fits` could not foresee."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            f"The run ran out of memory ({str(error).partition(chr(10))[0][:200] or 'MemoryError'}). Give it more, "
            "or use a smaller network, batch or buffer. Any checkpoint that it had reached is whole."
        ) from error


def is_out_of_memory(error: BaseException) -> bool:
    """torch's error is a RuntimeError, and on the CPU only its words tell it apart."""
    words = ("can't allocate memory", "not enough memory", "out of memory", "bad_alloc")
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and any(w in str(error) for w in words))


def _bounds() -> Iterator[tuple[int, str]]:
    """The bytes that each limit leaves, with its name. What other programs hold may be freed, so it does not count."""
    process = psutil.Process()
    used = process.memory_info()
    yield psutil.virtual_memory().total - used.rss, "this machine"
    if psutil.LINUX:
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken, "the limit on this process (ulimit)"
        for limit in _group_limits():
            yield limit - used.rss, "the limit on this container or job"


def _group_limits() -> Iterator[int]:
    """Those of this process's control group and of the groups above it, in either version of Linux's interface."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for each in (group, *group.parents) if controllers in ("", "memory") else ():
            file = _GROUPS / controllers / each / ("memory.limit_in_bytes" if controllers else "memory.max")
            with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                yield int(file.read_text())
