#!/usr/bin/env bash
# Tests the installed wheel. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"
source ../real/install-once.sh

./install.sh
../../examples/falcon/install.sh
PYTHONDONTWRITEBYTECODE=1 "$cache/pytest/bin/pytest" --numprocesses 2 "$@"
