#!/bin/sh
# Puts this copy of Sonocor in the user's application menu. Run it again after moving the folder.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data"
cp -r "$here/share/." "$data"
entry=$data/applications/sonocor.desktop
# The desktop entry specification escapes these characters twice inside a quoted argument.
program=$(printf '%s' "$here/sonocor-desktop" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
grep -v '^Exec=' "$here/share/applications/sonocor.desktop" > "$entry"
printf 'Exec="%s" %%F\n' "$program" >> "$entry"
if command -v update-mime-database > /dev/null; then update-mime-database "$data/mime"; fi
echo "Sonocor is in the application menu."
