# shellcheck shell=sh
# Sourced by the scripts in this directory, with $script set to the caller's real path.
# `ensure_environment LOCK_FILE` returns once $python is the interpreter that .python-version pins,
# with the packages of LOCK_FILE.

root=${script%/*/*}
environment=${DISTBN_ENVIRONMENT:-$root/.venv/locked}
python=$environment/bin/python
read -r python_version <"$root/.python-version"
# Many containers set this, and recompiling the source would add 0.1 s to every call.
unset PYTHONDONTWRITEBYTECODE

ensure_environment() {
    is_installed "$1" || (lock_environment && { is_installed "$1" || install_environment "$1"; })
}

exit_with_error() {
    echo "error: $*" >&2
    exit 1
}

# A complete environment holds a copy of its lock file, whose name includes the Python version.
is_installed() {
    [ -x "$python" ] && cmp -s "$root/$1" "$environment/$python_version-$1"
}

# Hold an exclusive lock on file descriptor 9 until the shell and its child processes have exited.
lock_environment() {
    remedy="Set DISTBN_ENVIRONMENT to a new, writable directory."
    mkdir -p -- "$environment" && environment=$(CDPATH='' cd -P -- "$environment" && pwd) ||
        exit_with_error "cannot create $environment. $remedy"
    python=$environment/bin/python
    # Installing empties the directory. The guard file shows that this script created its content.
    if [ -n "$(ls -A "$environment")" ] && [ ! -e "$environment.guard" ]; then
        exit_with_error "$environment is in use: it is not empty. $remedy"
    fi
    touch "$environment.guard" || exit_with_error "cannot write $environment.guard. $remedy"
    exec 9>>"$environment.guard" </dev/null >&2
    cd "$root" || exit
    # macOS has no flock command.
    run_any_python -I -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)' || exit
}

run_any_python() {
    interpreter=$(list_pythons | head -n 1)
    if [ -z "$interpreter" ]; then
        find_uv || exit_with_error "distbn needs Python 3 or uv 0.9 or later, and PATH has neither."
        interpreter=$("$uv" run --quiet --no-project --python "$python_version" \
            python -I -c 'import sys; print(sys.executable)') || return
    fi
    "$interpreter" "$@"
}

list_pythons() (
    # Inside the clone, a pyenv shim fails unless pyenv has the version in .python-version.
    cd / || exit
    for name in python3 python "python$python_version"; do
        "$name" -I -c 'import sys; print(sys.executable)' 2>/dev/null || continue
    done
)

# Set $uv. Releases before 0.9 cannot install Python 3.14.
find_uv() {
    for uv in uv "$environment.uv"; do
        case $("$uv" --version 2>/dev/null) in
            'uv 0.'[0-8].*) ;;
            'uv '*) return 0 ;;
        esac
    done
    return 1
}

# Set $uv, after installing uv next to the environment if necessary.
ensure_uv() {
    find_uv || install_uv ||
        exit_with_error "cannot install uv with pip. Install uv or pip, then rerun the command."
    if [ "$uv" != uv ] && [ -z "${UV_DEFAULT_INDEX:-}${UV_INDEX_URL:-}" ]; then
        # A user without uv has configured any package mirror for pip only.
        index=$(run_any_python -I -m pip config get global.index-url 2>/dev/null) || index=
        index=${PIP_INDEX_URL:-$index}
        [ -z "$index" ] || export UV_DEFAULT_INDEX="$index"
    fi
}

install_uv() {
    uv=$environment.uv
    download=$(mktemp -d "$uv.XXXXXX") || return
    interpreters=$(list_pythons)
    while IFS= read -r interpreter && [ ! -e "$download/uv/bin/uv" ]; do
        download_uv "$interpreter" </dev/null
    done <<EOF
$interpreters
EOF
    [ ! -e "$download/uv/bin/uv" ] || mv -f "$download/uv/bin/uv" "$uv"
    rm -rf "$download"
    find_uv
}

# --target works on an externally managed Python (PEP 668), and needs no ensurepip.
download_uv() {
    if ! "$1" -I -m pip --version >/dev/null 2>&1; then
        "$1" -I -m venv --clear "$download/pip" >/dev/null 2>&1 || return
        set -- "$download/pip/bin/python"
    fi
    PIP_REQUIRE_VIRTUALENV=0 PIP_USER=0 PIP_ROOT_USER_ACTION=ignore "$1" -I -m pip install \
        --quiet --disable-pip-version-check --ignore-requires-python --only-binary :all: \
        --target "$download/uv" 'uv>=0.9'
}

# The lock file copies are deleted first and written last, so an interrupted install is repeated.
install_environment() {
    echo "First use: installing distbn's packages into $environment ..."
    ensure_uv
    # The development lock file is a superset of the runtime one, so it can reuse that environment.
    if is_installed requirements.lock; then
        rm -f "$environment/$python_version"-*.lock
    else
        rm -f "$environment/$python_version"-*.lock &&
            find "$environment" -mindepth 1 -delete &&
            "$uv" venv --quiet --no-project --relocatable --python "$python_version" "$environment"
    fi || exit_with_error "uv cannot create a Python $python_version environment; see above."
    # Without bytecode, Ray starts three times slower.
    "$uv" pip sync --quiet --compile-bytecode --allow-empty-requirements --python "$python" "$1" &&
        add_clone_to_import_path &&
        "$python" -P -m distbn compile &&
        cp requirements.lock "$environment/$python_version-requirements.lock" &&
        cp "$1" "$environment/$python_version-$1" ||
        exit_with_error "the packages could not be installed; see above. Rerun the command."
}

# The path is relative, so that it stays valid when the clone is moved.
add_clone_to_import_path() {
    "$python" -I -c '
import os, pathlib, sys, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
(packages / "distbn.pth").write_text(os.path.relpath(sys.argv[1], packages) + "\n")
' "$root"
}
