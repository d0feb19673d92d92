#!/usr/bin/env bash
# The recipe of the shipped weights: resources/train.sh DATA CORPUS MODEL [options of `taben train`]
#
# DATA holds the glyphs, pages and fonts that the model cards list, and CORPUS holds Kanripo zips. The other fonts
# are Debian's: fonts-cns11643-kai fonts-arphic-ukai fonts-cwtex-kai fonts-lxgw-wenkai fonts-kouzan-mouhitsu
# fonts-aoyagi-kouzan-t. For the language model, also give --leave-out with the readings of the test pages.
set -euo pipefail
data=$1 corpus=$2 debian=/usr/share/fonts/truetype
shift 2

taben=$(dirname "$0")/../.venv/bin/taben
# Without these, glibc hands each step's buffers back to the system, and the next step faults them in again.
export MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000

if [[ $1 == orpaint ]]; then
    exec "$taben" train "$@" --bones "$data/oracle/fragments" --glyphs "$data/oracle/hand-copies-64.npz" --pages "$data/pages"
fi

fonts=()
for font in "$debian"/{cns11643/TW-Kai-98_1.ttf,arphic/ukai.ttc,cwtex/cwkai.ttf,lxgw-wenkai/LXGWWenKai-Regular.ttf} \
    "$debian"/{kouzan-mouhitsu/kouzan-mouhitsu{,-gyosho}.ttf,aoyagi-kouzan-t/AoyagiKouzanT.ttf} \
    "$data"/fonts/*/*.[otw][to]f* "$data"/glyphs/{clerical,seal}-font-96.npz; do
    # This seal font draws the old forms, but keys them by the simplified ones.
    [[ $font == *SealScript* ]] && fonts+=(--simplified "$font") || fonts+=(--font "$font")
done

exec "$taben" train "$@" "${fonts[@]}" --text "$corpus" --pages "$data/pages" \
    --leave-out "$data/pages" \
    --favour Seal --favour seal-font --favour clerical-font --favour gyosho --favour ZhiMangXing --favour KouzanT \
    --glyphs "$data/glyphs/masters-128.npz" --glyphs "$data/glyphs/vietnam-steles-48.npz" \
    --simplified "$data/glyphs/many-hands-32.npz" --simplified "$data/glyphs/running-96.npz"
