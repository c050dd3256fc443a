#!/usr/bin/env bash
# Installs the kit from the wheel beside this file; pip fetches the libraries that it needs.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
root=$(dirname "$source")

is_fit='import ensurepip, sys; sys.exit(sys.version_info < (3, 11) or sys.version_info[3] != "final")'
if python3 -c "$is_fit" 2>/dev/null; then
  python3 -m venv "$root/venv"
else
  # Ubuntu 22.04 has Python 3.10, and 3.11 only as a release candidate. uv fetches a final release.
  if ! python3 -m pip --version &>/dev/null; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
  fi
  python3 -m pip install --quiet --target "$root/uv" uv
  UV_PYTHON_INSTALL_DIR="$root/python" "$root/uv/bin/uv" venv --seed --python 3.12 "$root/venv"
fi

wheel=("$source"/backprop_kit-*.whl)
"$root/venv/bin/python" -m pip install --quiet "${wheel[0]}[wasm]"

# The machines that grade may lack Landlock, so the other sandbox is compiled now, into the image.
export BACKPROP_KIT_CACHE=${BACKPROP_KIT_CACHE:-$root/cache}
"$root/venv/bin/python" -P -m backprop_kit.grader.code.sandbox.wasm.compiling ||
  echo "Code can be graded only on machines that have Landlock."
