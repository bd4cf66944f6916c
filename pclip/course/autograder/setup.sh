#!/usr/bin/env bash
# Installs pclip and torch beside this folder, and downloads the model, so that grading needs no network.
set -euo pipefail
umask 022
cd "$(dirname "$0")"
root="$(dirname "$PWD")"

# The system's own Python comes first, because the account that runs students' code must be able to read it.
made=no
for python in /usr/bin/python3 /usr/local/bin/python3 /usr/bin/python3.1[1-9]; do
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11, 1))' 2>/dev/null &&
    "$python" -m venv --clear "$root/environment"; then
    made=yes
    break
  fi
done
if [ "$made" = no ]; then # as on Ubuntu 22.04, whose Python is too old
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install --yes python3-venv
  /usr/bin/python3 -m venv "$root/tools"
  "$root/tools/bin/pip" install uv
  UV_PYTHON_INSTALL_DIR="$root/python" "$root/tools/bin/uv" venv --clear --seed --managed-python --python 3.12 "$root/environment"
fi

"$root/environment/bin/python" -m pip install --no-cache-dir './pclip-course.zip[course]'
HF_HUB_CACHE="$root/models" "$root/environment/bin/python" -c 'import sys, pclip; pclip.load(sys.argv[1])' "$(cat model.txt)"
chmod -R a+rX "$root/models"
