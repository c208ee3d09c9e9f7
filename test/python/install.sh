#!/usr/bin/env bash
# Builds the wheel from this checkout, and installs it into a virtual environment in the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

once pytest venv pytest==9.2.0 pytest-xdist==3.9.0 pytest-asyncio==1.5.0 trio==0.35.0 fastmcp==4.2.10 mcp==2.4.1
"$cache/pytest/bin/python" -m pip install --quiet --disable-pip-version-check --force-reinstall --no-deps ./python
