"""How many cores this process may keep busy."""

import os


def available_cores() -> int:
    """The cores that the process is allowed on, or its share if `OMP_NUM_THREADS` gives one."""
    allowed = os.process_cpu_count() or 1
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed, int(share))) if share.isdigit() else allowed
