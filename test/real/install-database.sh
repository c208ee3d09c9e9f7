#!/usr/bin/env bash
# Installs the databases and the driver that database.test.mjs uses, once.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

command -v sqlite3 >/dev/null || apt_install sqlite3
command -v postgres >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || apt_install postgresql
once pg npm install --ignore-scripts pg@8.23.1
