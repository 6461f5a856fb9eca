#!/bin/bash
# Installs both Linux packages in a minimal Debian root that has no Python, and runs `selftest`
# there under Xvfb, as an ordinary user whose home has spaces and accents in its name.
# Needs root and debootstrap. The argument, if any, is a Debian mirror.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$root" "$@" > /dev/null
cp dist/sonocor_*.deb "$root/tmp/sonocor.deb"
cp dist/Sonocor-*-linux-*.tar.gz "$root/tmp/sonocor.tar.gz"
cat > "$root/tmp/prove" <<'INSIDE'
set -eu
export DEBIAN_FRONTEND=noninteractive LANG=C.UTF-8
apt-get install -qqy --no-install-recommends /tmp/sonocor.deb xvfb xauth > /dev/null
if command -v python3; then echo "This root has Python in it." >&2; exit 1; fi
test -f /usr/share/applications/sonocor.desktop
useradd --create-home --home-dir "/home/Şükrü Çélik" clinician
su - clinician -c '
    set -eu
    export LANG=C.UTF-8 TMPDIR="$HOME/données temporaires"
    mkdir "$TMPDIR" "mes logiciels é"
    Xvfb :77 -screen 0 1366x768x24 2> /dev/null & screen=$!
    trap "kill $screen" EXIT
    sleep 2
    export DISPLAY=:77
    sonocor selftest
    tar -C "mes logiciels é" -xzf /tmp/sonocor.tar.gz
    "mes logiciels é/Sonocor/add-to-menu.sh"
    "mes logiciels é/Sonocor/sonocor" selftest
'
INSIDE
# The mounts are made in a namespace of their own, so they end with it.
unshare --mount --fork --pid --mount-proc="$root/proc" \
    sh -c 'mount -t tmpfs shm "$1/dev/shm" && exec chroot "$1" sh /tmp/prove' - "$root"
echo "Both packages work."
