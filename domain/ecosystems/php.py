"""PHP: PHPUnit, Pest and Composer."""

import posixpath
import re

from pi_dogged.domain.ecosystems.ecosystem import (
    Ecosystem,
    Manifest,
    Project,
    Script,
    TaskRunner,
    Toolchain,
    calls_like,
    files_like,
)
from pi_dogged.domain.files.versions import Version
from pi_dogged.domain.test_results.line_reader import TotalsReader

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")

# PHPUnit takes no options from the environment, so a file that PHP runs first adds one. The user's own has the right
# of way. An empty entry in PHP_INI_SCAN_DIR stands for the usual folder.
_PROBE = """
if php -r 'exit(ini_get("auto_prepend_file") ? 1 : 0);' >/dev/null 2>&1; then
  mkdir -p "$DOGGED_PROBES/php"
  echo "auto_prepend_file=\\"$DOGGED_PROBES/php/probe.php\\"" > "$DOGGED_PROBES/php/probe.ini"
  export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR-}:$DOGGED_PROBES/php"
  cat > "$DOGGED_PROBES/php/probe.php" <<'PHP'
<?php
if (getenv('DOGGED_PROBES') && preg_match('~(^|/)(phpunit[^/]*|pest)$~', $_SERVER['argv'][0] ?? '')) {
    $doggedLog = getenv('DOGGED_PROBES') . '/logs/' . hrtime(true) . '.phpunit.xml';
    touch($doggedLog);
    array_splice($_SERVER['argv'], 1, 0, "--log-junit=$doggedLog");
    putenv('DOGGED_PROBES');
    unset($doggedLog, $_SERVER['DOGGED_PROBES'], $_ENV['DOGGED_PROBES']);
}
PHP
fi
"""


class PHPUnitTotals(TotalsReader):
    replaced_by = ("phpunit",)
    lines = r"(?P<counts>OK \(\d+ tests?, \d+ assertions?\)|Tests: \d+, Assertions: .*\.)$"


def _reports(call: str, files: Version) -> str | None:
    """The project's own report, which the probe would displace."""
    own = r"""--log-junit[= ](\S+)|<junit\s+outputFile="([^"]+)|<log\s+type="junit"\s+target="([^"]+)"""
    found = re.search(own, f"{call}\n{_settings(files)}")
    return "./" + "".join(filter(None, found.groups())) if found else None


def _settings(files: Version) -> str:
    return re.sub(r"(?s)<!--.*?-->", "", next(filter(None, map(files.text, _SETTINGS)), ""))


def _composer_scripts(words: tuple[str, ...], folder: str, files: Version) -> tuple[list[str], list[Script]]:
    path = posixpath.normpath(f"{folder}/composer.json")
    found = [script for word in words[1:] if (script := files.table(path, "scripts").get(word))]
    lines = [str(line) for script in found for line in (script if isinstance(script, list) else [script])]
    scripts = [Script(re.sub(r"^@(?!php |composer |putenv )", "composer ", line).lstrip("@"), folder) for line in lines]
    return [path] * files.has(path), scripts


def _find(project: Project) -> Toolchain | None:
    if not project.has("composer.json", *_SETTINGS):
        return None
    found = Toolchain("php", file="composer.json", setup="composer install" if project.has("composer.json") else None)
    found.tasks = {name: f"composer run {name}" for name in project.table("composer.json", "scripts")}
    packages = project.table("composer.json", "require-dev")
    if "pestphp/pest" in packages:
        found.commands["tests"] = "vendor/bin/pest"
    elif project.has(*_SETTINGS):
        found.commands["tests"] = "vendor/bin/phpunit" if "phpunit/phpunit" in packages else "phpunit"
    if "phpstan/phpstan" in packages and project.has("phpstan.neon", "phpstan.neon.dist"):
        found.commands["lint"] = "vendor/bin/phpstan analyse --no-progress"
    return found


PHP = Ecosystem(
    "php",
    suffixes="php",
    runners="phpunit, phpunit.phar, pest, paratest, artisan test",
    linters="phpstan, psalm, phpcs, phpcbf, php-cs-fixer, pint",
    interpreters="php",
    tasks=(TaskRunner("composer", read=_composer_scripts),),
    test_names=r".*(Tests?|Spec)\.php|.*\.phpt",
    configuration={
        "test": r"phpunit(\.dist)?\.xml(\.dist)?",
        "lint": r"phpstan[^/]*\.neon(\.dist)?|psalm\.xml|\.?phpcs\.xml(\.dist)?|\.php-cs-fixer[^/]*\.php",
    },
    manifests=(Manifest(r"composer\.json", keys={"task": "scripts", "test": "autoload-dev"}),),
    caches=".phpunit.result.cache, .phpunit.cache, .php-cs-fixer.cache",
    home_caches={"composer": "~/.composer/cache"},
    dependency_folders="vendor",
    test_definition=r"\bfunction test|#\[Test\]|@test\b",
    suppressions=r"@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable)",
    runner_marks=r"PHPUNIT_\w+|PHPUnit\\|runningUnitTests|DOGGED_PROBES|argv.*phpunit",
    # What a test file declares is there before the autoloader is asked for the real thing.
    patches=files_like(r"^(?:final )?(?:class|function) (?!\w*Test\b)|\b(?:class_alias|eval|spl_autoload_register)\("),
    readers=(PHPUnitTotals,),
    probe=_PROBE,
    reports=_reports,
    stops_early=lambda _, files: bool(re.search(r'stopOn(Failure|Error|Defect)="true"', _settings(files))),
    find=_find,
    rewrites=calls_like(r"\b(phpcbf|php-cs-fixer fix(?!.* --dry-run)|pint(?!.* --test))\b"),
)
