#!/bin/sh
# Give this user Taben's menu entry, icon, project file type and command. `install.sh --remove` takes them away.
# The program stays in this folder, so run this again if you move that.
set -eu

here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/taben.desktop
icon=$data/icons/hicolor/512x512/apps/taben.png
type=$data/mime/packages/taben.xml
link=$HOME/.local/bin/taben

case "$*" in
"")
    install -D -m 644 "$here/taben.png" "$icon"
    install -D -m 644 "$here/taben.xml" "$type"
    install -D -m 644 "$here/taben.desktop" "$entry"
    # An entry's Exec is unescaped twice.
    quoted=$(printf %s "$here/taben" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    printf 'Exec="%s" open %%f\n' "$quoted" >>"$entry"
    if [ -e "$link" ] && [ ! -e "$(dirname "$(readlink -f "$link")")/taben.desktop" ]; then
        echo "$link is another installation's command, and was left as it is."
    else
        mkdir -p "$(dirname "$link")"
        ln -sf "$here/taben" "$link"
    fi
    echo "Taben is in the menu, and opens .taben projects."
    ;;
--remove)
    rm -f "$entry" "$icon" "$type"
    if [ "$(readlink "$link")" = "$here/taben" ]; then rm "$link"; fi
    echo "Taben is out of the menu. Your projects are untouched, and you can delete $here."
    ;;
*)
    echo "usage: $0 [--remove]" >&2
    exit 2
    ;;
esac

if command -v update-mime-database >/dev/null && [ -d "$data/mime/packages" ]; then
    update-mime-database "$data/mime"
fi
if command -v update-desktop-database >/dev/null && [ -d "$data/applications" ]; then
    update-desktop-database "$data/applications"
fi
