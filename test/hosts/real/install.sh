#!/usr/bin/env bash
# Installs the hosts that `npm run test:hosts` runs, once, into the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../../.."
source test/real/install-once.sh

once claude-code-2.1.358 npm install @anthropic-ai/claude-code@2.1.358
once codex-0.177.3 npm install @openai/codex@0.177.3
once gemini-cli-0.72.0 npm install --ignore-scripts @google/gemini-cli@0.72.0
once opencode-1.19.5 npm install opencode-ai@1.19.5
