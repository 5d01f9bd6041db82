""".NET. Its results are read only from a `junit` glob."""

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Manifest, calls_like

DOTNET = Ecosystem(
    "dotnet",
    suffixes="cs fs vb",
    runners="dotnet test, dotnet vstest",
    linters="dotnet build, dotnet format",
    test_names=r".*(Tests?|Spec)\.(cs|fs|vb)",
    test_folders=r"[^/]*\.\w*(Tests?|Specs|Testing)(\.\w+)?|(Unit|Integration|Functional)Tests",
    configuration={
        "test": r"[^/]*\.runsettings|xunit\.runner\.json|testconfig\.json|Directory\.Build\.rsp",
        "lint": r"[^/]*\.(globalconfig|ruleset)|stylecop\.json",
    },
    manifests=(
        Manifest(
            r".*\.(cs|fs|vb)proj|Directory\.Build\.(props|targets)",
            passages={
                "test": r"<(?:\w*Test\w*|RunSettings\w*|EnableDefault\w+|DefaultItemExcludes|DefineConstants)\b[^<]*"
                r'|<Compile\s[^>]*(?:Remove|Exclude)[^>]*|<Target\b.*?</Target>|"[\w.]*(?:Test\.Sdk|Adapter|runner)',
                "lint": r"<(?:NoWarn|\w*Warnings\w*|WarningLevel|Nullable|\w*Analy[sz]\w*|EnforceCodeStyle\w*)\b[^<]*",
            },
        ),
        Manifest(r".*\.sln[xf]?", passages={"test": r'[^"\n]*Test[^"\n]*proj'}, new_tests=""),
    ),
    home_caches={"dotnet": "${NUGET_PACKAGES:-~/.nuget/packages}/, ~/.local/share/NuGet/"},
    build_folders=dict.fromkeys(("bin", "obj", "TestResults"), r".*\.(cs|fs|vb)proj"),
    test_definition=r"\[<?(?:Fact|Theory|Test|TestCase|TestMethod)\b",
    suppressions=r"#pragma warning disable|#nullable disable|\[(?:assembly: *)?SuppressMessage",
    rewrites=calls_like(r"\bdotnet format\b(?!.* --verify-no-changes)"),
)
