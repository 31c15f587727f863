# A part of deploy/check: builds the image with buildah, and runs it in a chroot, the way docker-compose.yml says to.

containers() { BUILDAH_ISOLATION=chroot buildah --root "$work/images" --runroot "$work/run" --storage-driver vfs "$@"; }

# Debian with its Python stands in for the image's base, so that no container registry is needed.
make_base() {
    if [ ! -d "$cache/base" ]; then
        rm -rf "$cache/base.partial" && mkdir -p "$cache"
        debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$cache/base.partial" \
            >"$work/debootstrap.log"
        mv "$cache/base.partial" "$cache/base"
    fi
    local base certificates=/etc/ssl/certs/ca-certificates.crt
    base=$(containers from scratch)
    containers add --quiet "$base" "$cache/base" /
    # It trusts what this machine trusts, which matters behind a proxy.
    containers add --quiet "$base" "${SSL_CERT_FILE:-$certificates}" "$certificates"
    containers config --env SSL_CERT_FILE=$certificates --env PIP_CERT=$certificates \
        --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
    containers commit --quiet --rm "$base" localhost/base >/dev/null
}

check_image() {
    make_base
    # Docker's format, since the OCI's has no health check.
    containers build --format docker --build-arg BASE=localhost/base --tag localhost/tickwright . \
        >"$work/build.log" 2>&1 || fail "the image doesn't build: $(tail -n 20 "$work/build.log")"
    unpack localhost/tickwright "$work"
    passed "the image builds, and adds $(du -sm "$(cat "$work/root")/opt" | cut -f1) MB to its base"
    isolated check_image_runs

    containers build --format docker --build-arg BASE=localhost/tickwright --tag localhost/snakes examples \
        >"$work/build.log" 2>&1 || fail "examples/Dockerfile doesn't build: $(tail -n 20 "$work/build.log")"
    unpack localhost/snakes "$work/snakes"
    work=$work/snakes isolated check_own_game_runs
}

# unpack IMAGE FOLDER: notes there what running the image needs.
unpack() {
    mkdir -p "$2"
    containers inspect --type image "$1" | jq .Docker.config >"$2/image.json"
    containers mount "$(containers from --pull-never "$1")" >"$2/root"
    compose_config >"$2/compose.json"
}

# Replaces this shell with a command in the image, as its user and with its environment.
enter() {
    local environment
    mapfile -t environment < <(jq -r '.Env[]' "$work/image.json")
    exec env --ignore-environment "$(command -v chroot)" --userspec "$(jq -r .User "$work/image.json")" "$root" \
        env --chdir "$(jq -r .WorkingDir "$work/image.json")" HOME=/data "${environment[@]}" "$@"
}

inside() { (enter "$@"); }

mount_root() {
    root=$(cat "$work/root")
    cp --archive "$root/data" "$work/volume"
    cp "$(command -v "qemu-$(uname -m)-static")" "$root/qemu"
    echo "127.0.0.1 localhost server" >"$root/etc/hosts"
    mount --bind "$root" "$root"
    mount -o remount,bind,ro "$root"
    mount --bind "$work/volume" "$root/data"
    mount -t proc proc "$root/proc"
    mount -t tmpfs tmpfs "$root/dev"
    for device in null urandom; do
        touch "$root/dev/$device"
        mount --bind "/dev/$device" "$root/dev/$device"
    done
}

start_server() {
    local command health settings
    mapfile -t settings < <(jq -r '.services.server.environment | to_entries[] | "\(.key)=\(.value)"' "$work/compose.json")
    mapfile -t command < <(jq -r '.Entrypoint + .Cmd | .[]' "$work/image.json")
    mapfile -t health < <(jq -r '.Healthcheck.Test[1:][]' "$work/image.json")
    ! inside "${health[@]}" 2>/dev/null || fail "the health check passes without a server"
    enter NUMBA_DEBUG_CACHE=1 "${settings[@]}" "${command[@]}" >"$work/server.log" 2>&1 &
    server=$!
    wait_for 120 "the health check" inside "${health[@]}"
}

stop_server() {
    kill -TERM "$server"
    wait "$server" || fail "SIGTERM ended the server with status $?"
}

expect_no_compiling() {
    grep --quiet 'data loaded from' "$1" && ! grep --quiet 'data saved to' "$1" || fail "kernels were compiled; see $1"
}

status() { curl --silent --fail --noproxy '*' http://127.0.0.1:9765/status | jq --exit-status "$1"; }

site() {
    curl --silent --fail --compressed --noproxy '*' "http://127.0.0.1:8765/$1" \
        --header "X-Tickwright-Password: $(cat "$work/volume/tickwright.save.password")"
}

site_is_ready() {
    site _tickwright/game.json | jq --exit-status '.runtime.state == "ready"' &&
        site _tickwright/rules.json | jq --exit-status '.state == "ready"'
}

check_site() {
    local url
    wait_for 120 "the site" site_is_ready
    ! grep --quiet --extended-regexp 'Fetching the runtime|Preparing the rules' "$work/server.log" ||
        fail "the image wasn't ready for browsers; see $work/server.log"
    for url in "$(site _tickwright/game.json | jq -r .runtime.base)pyodide.asm.wasm" \
        "$(site _tickwright/rules.json | jq -r .kernels.url)"; do
        [ "$(site "$url" | wc -c)" -gt 10000 ] || fail "$url isn't served"
    done
    passed "without a network, it serves the runtime and the colony's kernels to browsers at once"
}

join_in_browser() {
    PYTHONPATH=$PWD .venv/bin/python deploy/checks/join.py \
        "http://127.0.0.1:8765/?name=Ann#password=$(cat "$work/volume/tickwright.save.password")" \
        >"$work/browser.log" 2>&1 || fail "a browser can't join: $(tail -n 20 "$work/browser.log")"
}

check_own_game_runs() {
    mount_root
    start_server
    join_in_browser
    [[ $(site "") == *snakes.js* ]] || fail "the image doesn't serve the game's own page"
    stop_server
    passed "examples/Dockerfile builds, and a browser joins its game on its own page"
}

check_image_runs() {
    mount_root
    [ "$(inside id -u)" != 0 ] || fail "the image runs as root"
    ! inside /opt/tickwright/bin/python -c 'import pygame' 2>/dev/null || fail "the image has the window's libraries"

    start_server
    expect_no_compiling "$work/server.log"
    grep --quiet --fixed-strings "$(cat "$work/volume/tickwright.save.password")" "$work/server.log" ||
        fail "the first start doesn't show the password"
    passed "with a read-only root, the server starts without compiling and shows how to join"
    check_site
    join_in_browser
    passed "a browser joins the colony and keeps in step"

    local command bots before
    mapfile -t command < <(jq -r '.services.bots | .entrypoint + .command | .[] | gsub("\\$\\$"; "$")' "$work/compose.json")
    enter "${command[@]}" --json >"$work/bots.json" 2>"$work/bots.log" &
    bots=$!
    wait_for 120 "the bots' commands" status '.commands >= 3 and (.clients | length) == 3'
    inside tickwright admin localhost status >/dev/null
    inside tickwright backup tickwright.save copy.save >/dev/null
    inside tickwright replay copy.save --verify >"$work/replay.log" || fail "the backup doesn't verify; see $work"
    passed "backup copies the save while it is served"
    .venv/bin/python deploy/checks/rerun.py 127.0.0.1:9765 "$work/volume/admin-token" || fail "a tick can't be run again"
    passed "the monitor runs a tick again in another process"
    before=$(status '{tick, commands}')
    stop_server
    [ ! -s "$work/volume/tickwright.save-wal" ] || fail "the save isn't complete by itself after SIGTERM"

    start_server
    expect_no_compiling "$work/server.log"
    status "$before as \$before | .tick >= \$before.tick and .commands >= \$before.commands" >/dev/null ||
        fail "the restart lost progress"
    wait_for 120 "the bots to play on" status ".commands >= $(status .commands) + 3 and (.clients | length) == 3"
    kill -TERM "$bots"
    wait "$bots"
    jq --slurp --exit-status 'length == 3 and all(.reconnects > 0 and .desyncs == 0)' "$work/bots.json" >/dev/null ||
        fail "the bots didn't stay in step: $(cat "$work/bots.json")"
    rm "$work/volume/tickwright.save.password"
    [[ $(inside tickwright admin localhost reload) == "password has changed"* ]] || fail "reload made no new password"
    stop_server
    passed "the compose file's bots play before and after a restart on the same save"

    local bench=(/opt/tickwright/bin/python -m tickwright bench --ticks 200 --json) other_cpu=Nehalem
    [ "$(uname -m)" = x86_64 ] || other_cpu=cortex-a53
    inside "${bench[@]}" >"$work/native.log"
    inside NUMBA_DEBUG_CACHE=1 /qemu -cpu "$other_cpu" "${bench[@]}" >"$work/emulated.log"
    expect_no_compiling "$work/emulated.log"
    [ "$(grep '^{' "$work/emulated.log" | jq -e .hash)" = "$(jq -e .hash "$work/native.log")" ] ||
        fail "another CPU computes another hash"
    passed "an emulated $other_cpu uses the same kernels and computes the same hash"
}
