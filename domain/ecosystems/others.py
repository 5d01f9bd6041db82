"""Languages of which only the test command is known, and tools that serve any language."""

from pi_dogged.domain.ecosystems.ecosystem import ANY, Ecosystem, TaskRunner, calls_like

OTHER_LANGUAGES = Ecosystem(
    "other",
    suffixes="swift ex exs pl t lua dart hs ml zig sql",
    runners="mix test, swift test, dart test, flutter test, zig test, stack test, cabal test, prove",
    interpreters="perl",
    test_names=r".*(Tests?|Spec)\.swift|.*\.t",
)

ANY_LANGUAGE = Ecosystem(
    ANY,
    linters="pre-commit, prek, lint-staged, markdownlint, yamllint, codespell",
    tasks=(
        TaskRunner("task", ("Taskfile.yml", "Taskfile.yaml")),
        TaskRunner("mise", ("mise.toml", ".mise.toml")),
        TaskRunner("bazel, meson, ninja"),
    ),
    test_names=r".*\.feature",
    configuration={
        "test": r"\.env\.test(ing)?(\.local)?",
        "lint": r"\.pre-commit-config\.yaml|\.editorconfig|\.markdownlint[^/]*|\.yamllint[^/]*",
        "task": r"[tT]askfile\.ya?ml|\.?mise\.toml|Makefile\.toml",
    },
    caches=".DS_Store, .git, .hg, .svn, .jj",
    home_caches={"sh": "${XDG_CACHE_HOME:-~/.cache}/, ~/Library/Caches, ${CCACHE_DIR:-~/.ccache}, ~/.pub-cache/hosted"},
    settings_folders=".config",
    watches=calls_like(r"(?<![\w/.])(?<!no-)watch(All)?(?![\w/.-]|[= ]false)|\b(watchexec|entr)\b"),
    # Most hooks mend what they find.
    rewrites=calls_like(r"--(fix|write|in-place)(?![\w-]|=false)|\b(pre-commit|prek) run|\blint-staged\b"),
)
