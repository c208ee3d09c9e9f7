#!/usr/bin/env bash
# Installs the uv that packages.test.mjs builds and installs Python packages with, once, into the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

once uv venv uv==0.14.0
