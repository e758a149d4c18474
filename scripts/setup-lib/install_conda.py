"""Installs a conda-forge package with its dependencies, where micromamba is missing.

usage: install_conda.py PREFIX PACKAGE
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str, package: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    # The library's threads are still running, and now and then crash an interpreter that shuts down.
    os._exit(0)
