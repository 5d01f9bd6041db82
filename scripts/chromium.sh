# Sourced after setup.sh. Leaves a browser's path in CHROMIUM, for the report's tests.

find_chromium() {
  local name
  for name in chromium chromium-browser google-chrome google-chrome-stable \
    {,"$HOME"}/Applications/{"Chromium.app/Contents/MacOS/Chromium","Google Chrome.app/Contents/MacOS/Google Chrome"}; do
    CHROMIUM=$(command -v "$name") && return
  done
  return 1
}

if [ -n "${CHROMIUM:-}" ]; then
  command -v "$CHROMIUM" >/dev/null || die "CHROMIUM is set to $CHROMIUM, which is no program."
else
  find_chromium || { apt_install chromium fonts-dejavu-core && find_chromium; } ||
    die "The report's tests need Chromium or Chrome. Install one, or set CHROMIUM to its path."
fi
export CHROMIUM
