"""Join a Ray cluster."""

import atexit
import os
import shutil
import site
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harken.errors import HarkenError


def require_ray() -> None:
    """Say how to get Ray, if it is missing."""
    if find_spec("ray") is None:
        raise HarkenError("--ray needs harken[ray]: in harken's folder, pip install '.[ray]'")


def connect(address: str) -> Any:
    """The `ray` module, joined to the cluster at address; "local" starts one on this machine."""
    require_ray()
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with patch.dict(os.environ, _private_environment() if address == "local" else {}):
        import ray

        try:
            if not ray.is_initialized():
                ray.init(
                    address, include_dashboard=False, logging_level="error", log_to_driver=False
                )
        except (OSError, ValueError, RuntimeError) as error:
            raise HarkenError(f"{address}: found no Ray cluster there") from error
    return ray


# Ray keeps the token from its first home, so a later cluster needs that home too.
@cache
def _private_environment() -> dict[str, str]:
    """The variables with which a new cluster keeps to this machine."""
    home = tempfile.mkdtemp(prefix="harken-ray-")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    # With no such file at home, Ray asks cloud metadata servers where it is, even with stats off.
    Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    return {
        "HOME": home,
        "USERPROFILE": home,
        "PYTHONUSERBASE": site.getuserbase(),
        # Despite its name, this makes Ray use the loopback address on every system.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
