# Sourced after setup.sh. Leaves initdb, postgres and pg_ctl on PATH, for the team journal's tests.

postgres_prefix=$cache/postgres
# Under root the tests run the server as nobody, who cannot enter root's home.
[ "$(id -u)" != 0 ] || postgres_prefix=/var/cache/pi-dogged/postgres

has_postgres() {
  command -v initdb >/dev/null && command -v postgres >/dev/null && command -v pg_ctl >/dev/null
}

# Debian keeps the server off PATH, in a folder for each version. The newest wins.
find_postgres() {
  has_postgres && return
  local folder
  for folder in $(printf '%s\n' /usr/lib/postgresql/*/bin | sort -rV) "$postgres_prefix/bin"; do
    if [ -x "$folder/initdb" ] && [ -x "$folder/postgres" ] && [ -x "$folder/pg_ctl" ]; then
      PATH=$PATH:$folder
      return
    fi
  done
  return 1
}

postgres_from_conda_forge() {
  command -v micromamba >/dev/null || return
  step "Installing PostgreSQL from conda-forge"
  rm -rf "$postgres_prefix"
  micromamba create --quiet --yes --prefix "$postgres_prefix" --channel conda-forge postgresql >&2 && return
  rm -rf "$postgres_prefix"
  return 1
}

find_postgres || { { postgres_from_conda_forge || apt_install postgresql; } && find_postgres; } ||
  die "The tests need PostgreSQL's initdb, postgres and pg_ctl on PATH. Install PostgreSQL, or micromamba."
export PATH
