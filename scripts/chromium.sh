# Sourced after setup.sh. Leaves a browser's path in CHROMIUM, for the report's tests.

find_chromium() {
  local name
  for name in chromium chromium-browser google-chrome google-chrome-stable \
    {,"$HOME"}/Applications/{"Chromium.app/Contents/MacOS/Chromium","Google Chrome.app/Contents/MacOS/Google Chrome"}; do
    CHROMIUM=$(command -v "$name") && return
  done
  return 1
}

chromium_from_apt() {
  command -v apt-get >/dev/null || return
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo --non-interactive "${as_root[@]}")
  step "Installing Chromium with apt-get"
  "${as_root[@]}" apt-get update -qq >&2 &&
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core >&2
}

if [ -n "${CHROMIUM:-}" ]; then
  command -v "$CHROMIUM" >/dev/null || die "CHROMIUM is set to $CHROMIUM, which is no program."
else
  find_chromium || { chromium_from_apt && find_chromium; } ||
    die "The report's tests need Chromium or Chrome. Install one, or set CHROMIUM to its path."
fi
export CHROMIUM
