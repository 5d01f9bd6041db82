"""Which files are tests, or decide how tests run."""

# fmt: off
TEST_FILES: tuple[str, ...] = (
    # Folders
    "test/", "tests/", "Tests/", "__tests__/", "spec/", "e2e/", "cypress/", "testdata/", "__mocks__/",
    # Tests
    "test_*.*", "*_test.*", "*_tests.*", "*_spec.*", "*-test.*", "*.test.*", "*.spec.*", "*.cy.*",
    "{test,tests}.{py,js,cjs,mjs,ts,sh,rb,rs,c,cpp}", "test-*.{js,cjs,mjs,ts,sh}", "run{,_,-}tests.*",
    "*{Test,Tests,Spec}.{java,kt,scala,groovy,cs,php,swift}", "*.bats", "*.feature", "conftest.py",
    # Expected output
    "__snapshots__/", "*.snap", "*.ambr", "*.golden",
    # Python's configuration
    "{,.}pytest.{ini,toml}", "tox.{ini,toml}", "noxfile.py", "setup.cfg", "pyproject.toml", ".coveragerc",
    "{,.}mypy.ini", "{,.}ruff.toml", ".flake8", "pyrightconfig.json",
    # JavaScript's
    "package.json", "tsconfig*.json", "deno.json{,c}", "bunfig.toml", ".mocharc*", ".nycrc*", ".eslintrc*",
    "{jest,vitest,vite,playwright,cypress,ava,eslint}.config.*", "{jest,vitest}.setup.*",
    "vitest.workspace.*", "karma.conf.*",
    # Everyone else's
    "{Makefile,makefile,GNUmakefile}", "{justfile,Justfile}", "CMakeLists.txt", "Cargo.toml", "nextest.toml",
    "pom.xml", "build.gradle{,.kts}", "Rakefile", ".rspec", "phpunit.xml{,.dist}",
)
# fmt: on
