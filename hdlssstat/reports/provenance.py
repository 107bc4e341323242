"""When, and with what software, a report was made. Nothing here names a path or a person."""

import platform
from datetime import UTC, datetime
from importlib import metadata

from packaging.requirements import Requirement
from threadpoolctl import threadpool_info


def utc_now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def declared_dependencies() -> list[Requirement]:
    """What the package needs without any extra."""
    declared = map(Requirement, metadata.requires("hdlssstat") or [])
    return [requirement for requirement in declared if requirement.marker is None]


def dependency_versions() -> dict[str, str]:
    return {needed.name: metadata.version(needed.name) for needed in declared_dependencies()}


def system() -> dict[str, str]:
    """The operating system, Python, and the BLAS that NumPy was built for."""
    from numpy import show_config

    blas = show_config("dicts")["Build Dependencies"]["blas"]
    return {
        "Operating system": platform.platform(),
        "Python": f"{platform.python_implementation()} {platform.python_version()}",
        "BLAS of NumPy's build": f"{blas['name']} {blas.get('version', '')}".strip(),
    }


def loaded_blas() -> str:
    """The BLAS libraries in this process, with the processor that each is tuned for."""
    pools = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
    names = {f"{p['internal_api']} {p['version']} {p.get('architecture') or ''}" for p in pools}
    return "; ".join(sorted(name.strip() for name in names)) or "none that reports itself"
