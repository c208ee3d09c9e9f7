#!/usr/bin/env bash
# Serves the model that install.sh has installed, on loopback, at the given port or else 8080.
set -euo pipefail
source "$(dirname "$0")/../real/install-once.sh"

# One thread, since several wait for each other on a busy machine.
exec "$cache/llama.cpp-9222/bin/llama-server" --model "$cache/granite-4.0-350m/model.gguf" --jinja --offline \
  --host 127.0.0.1 --port "${1:-8080}" --ctx-size 4096 --parallel 1 --threads 1
