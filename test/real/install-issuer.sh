#!/usr/bin/env bash
# Installs the OpenID provider that login.test.mjs signs in at, once, into the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

once issuer npm install --ignore-scripts oidc-provider@9.16.1
