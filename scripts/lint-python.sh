#!/usr/bin/env bash
# Runs ruff on all Python files, and mypy on those that ship.
set -euo pipefail
cd "$(dirname "$0")/.."
source test/real/install-once.sh

# mypy needs the libraries that the wheel's code imports.
once python-linters venv ruff==0.17.8 mypy==2.5.0 pytest==9.2.0 pytest-xdist==3.9.0 hatchling==1.33.0
ruff=$cache/python-linters/bin/ruff
mypy=("$cache/python-linters/bin/mypy" --strict --cache-dir "$cache/python-linters/mypy")

git ls-files -z '*.py' | xargs -0 "$ruff" check --no-cache --isolated --select E,F,W,I --line-length 130 --config 'src=["python/src"]'
git ls-files -z 'src/*.py' | xargs -0 "${mypy[@]}"

# The wheel, with its tests and examples, is held to the stricter rules in its pyproject.toml.
wheel=(--no-cache --config python/pyproject.toml python test/python bench/pytest examples/falcon/*.py)
"$ruff" check "${wheel[@]}"
"$ruff" format --check "${wheel[@]}"
"${mypy[@]}" --config-file python/pyproject.toml python/src python/hatch_build.py test/python/typed_usage.py
