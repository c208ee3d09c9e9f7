#!/usr/bin/env bash
# Installs the real parts that `npm run test:real` uses, once, into the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2; exit 1; }
once node-22 micromamba create --quiet --yes --override-channels --channel conda-forge nodejs=22

# Nodes that `engines` allows, and that lack parts of 20.19. conda-forge has only the last of them.
once node-21.0 npm install node@21.0.0
once node-22.0 npm install node@22.0.0
once node-22.11 micromamba create --quiet --yes --override-channels --channel conda-forge nodejs=22.11

# The stable release of the conformance runner, beside the prerelease in package.json.
once conformance npm install --ignore-scripts @modelcontextprotocol/conformance@0.1.16

# The test runners, besides the Vitest in package.json, under which connect() is tried.
once jest-29 npm install --ignore-scripts jest@29.7.0
once jest-30 npm install --ignore-scripts jest@30.5.2
once vitest-5 npm install --ignore-scripts vitest@5.1.2

# Later versions send a command of WebDriver BiDi that Debian's Firefox does not have yet.
once playwright-firefox npm install --ignore-scripts playwright-core@1.64.1

once tsx npm install --ignore-scripts tsx@4.23.18

once oauth4webapi npm install --ignore-scripts oauth4webapi@3.8.9

once yaml-language-server npm install --ignore-scripts yaml-language-server@1.25.0

if ! command -v chromium >/dev/null || ! command -v firefox-esr >/dev/null; then
  apt_install chromium firefox-esr
fi

test/real/install-views.sh

once claude-agent-sdk npm install --ignore-scripts @anthropic-ai/claude-agent-sdk@0.3.358

for script in examples/*/install.sh; do "$script"; done


once fastmcp venv fastmcp==4.2.10 mcp==2.4.1 coverage==7.18.1
once mcp-server-git venv mcp-server-git==2026.10.19

# Our servers on the Go SDK, and the SDK's `memory` example. go.mod pins them, and Go rebuilds only what has changed.
command -v go >/dev/null || { echo "Install Go first: https://go.dev/doc/install" >&2; exit 1; }
go build -C test/fixtures/notes/go -buildvcs=false -o "$cache/go-sdk/" . ./leaky tool

# The linters of the pipelines in the CI guide.
once actionlint micromamba create --quiet --yes --override-channels --channel conda-forge actionlint=1.7.12
once check-jsonschema venv check-jsonschema==0.40.0
