#!/usr/bin/env bash
# Installs llama.cpp and the model that `npm run test:model` uses, once, into the cache folder.
set -euo pipefail
cd "$(dirname "$0")/../.."
source test/real/install-once.sh

command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2; exit 1; }
once llama.cpp-9222 micromamba create --quiet --yes --override-channels --channel conda-forge 'llama.cpp=9222=cpu*'

once gguf venv gguf==0.19.0 huggingface_hub==2.8.0 numpy==2.4.6 ml_dtypes==0.7.0 safetensors==0.8.0
once granite-4.0-350m "$cache/gguf/bin/python" test/model/make_gguf.py \
  ibm-granite/granite-4.0-350m bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2
