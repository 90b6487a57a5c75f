"""Join a Ray cluster."""

import os
from typing import Any

from harken.errors import HarkenError


def connect(address: str) -> Any:
    """The `ray` module, joined to the cluster at address; "local" starts one on this machine."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise HarkenError("--ray needs Ray: pip install 'harken[ray]'") from error
    if not ray.is_initialized():
        try:
            ray.init(address, include_dashboard=False, logging_level="error", log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise HarkenError(f"{address}: found no Ray cluster there") from error
    return ray
