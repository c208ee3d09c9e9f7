#!/usr/bin/env bash
# Installs the published servers whose MCP Apps views the tests render.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

once apps-servers npm install --ignore-scripts @modelcontextprotocol/server-{basic-react,budget-allocator,map}@2.0.3
