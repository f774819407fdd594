"""How many cores this process may keep busy."""

import os


def available_cores() -> int:
    """The cores that the process is allowed on, or its share if `OMP_NUM_THREADS` gives one."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed or 1, int(share))) if share.isdigit() else allowed or 1
