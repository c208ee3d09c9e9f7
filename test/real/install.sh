#!/usr/bin/env bash
# Installs the real parts that `npm run test:real` uses, once, into the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
cache=${WIRETRIAL_CACHE:-$HOME/.cache/wiretrial}
mkdir -p "$cache"

command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2; exit 1; }
[ -x "$cache/node-22/bin/node" ] || micromamba create --quiet --yes --prefix "$cache/node-22" --channel conda-forge nodejs=22

# The stable release of the conformance runner, beside the prerelease in package.json.
[ -f "$cache/conformance/package-lock.json" ] || npm install --prefix "$cache/conformance" --ignore-scripts @modelcontextprotocol/conformance@0.1.16

for script in examples/*/install.sh; do "$script"; done
