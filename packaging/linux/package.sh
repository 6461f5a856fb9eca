#!/bin/bash
# Turns dist/Sonocor into a .deb and a portable archive, both in dist/.
set -euo pipefail
umask 022
cd "$(dirname "$0")/../.."
version=$(dist/Sonocor/sonocor --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
glibc=$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

install -Dm644 packaging/linux/sonocor.desktop -t "$root/usr/share/applications"
install -Dm644 packaging/linux/sonocor.xml -t "$root/usr/share/mime/packages"
install -Dm644 resources/sonocor_resources/icons/sonocor.svg \
    -t "$root/usr/share/icons/hicolor/scalable/apps"
mkdir -p "$root/opt" "$root/usr/bin" "$root/DEBIAN"
cp -a dist/Sonocor "$root/opt/Sonocor"
chmod -R a+rX,go-w "$root/opt"
ln -s /opt/Sonocor/sonocor /opt/Sonocor/sonocor-desktop "$root/usr/bin"
cat > "$root/DEBIAN/control" <<CONTROL
Package: sonocor
Version: $version
Architecture: $architecture
Maintainer: The Sonocor developers
Section: science
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: libc6 (>= $glibc), libgl1, libegl1, libxcb1, fontconfig-config, xkb-data
Recommends: fonts-noto-cjk
Description: ECG, carotid Doppler and plaque review
 A workstation for a cardiovascular clinic. It is not a certified medical device.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/sonocor_${version}_$architecture.deb"

cp -r "$root/usr/share" "$root/opt/Sonocor/share"
install -m755 packaging/linux/add-to-menu.sh "$root/opt/Sonocor"
tar -C "$root/opt" --owner=0 --group=0 -czf "dist/Sonocor-$version-linux-$architecture.tar.gz" Sonocor
