"""Ruby: RSpec, rake and RuboCop."""

from pi_dogged.domain.ecosystems.ecosystem import Ecosystem, Project, TaskRunner, Toolchain, calls_like, files_like
from pi_dogged.domain.test_results.line_reader import TotalsReader

# A formatter would displace the project's own, so this listens to the reporter.
_PROBE = """
cat > "$DOGGED_PROBES/rspec.rb" <<'RUBY'
folder, root = File.dirname(__FILE__), ENV["DOGGED_PROBES_ROOT"]
ENV["SPEC_OPTS"] = ENV["SPEC_OPTS"].to_s.sub(/--require "[^"]*rspec.rb" ?/, "")
log = File.open("#{folder}/logs/#{(Time.now.to_f * 1e9).to_i}-#{$$}", "ab").tap { |file| file.sync = true }
quoted = ->(text) { text.scrub[0, 1000].gsub(/["\\\\\\x00-\\x1f]/) { |sign| format("\\\\u%04x", sign.ord) } }
add = ->(*fields) { log.write(%(["#{fields.map(&quoted).join('","')}"]\\n)) }
add.("runner", "", "rspec")
RSpec::Core::Reporter.prepend(Module.new do
  define_method(:example_finished) do |example|
    place = File.expand_path(example.metadata[:rerun_file_path]).delete_prefix("#{root}/")
    outcome = { passed: "passed", failed: "failed" }.fetch(example.execution_result.status, "skipped")
    # The description that RSpec makes up for an example depends on how far it got.
    titles = [example.example_group.metadata[:full_description], *example.metadata[:description_args]]
    add.(outcome, place, "#{place}::#{titles.join(" ")}")
    super(example)
  end
  define_method(:start) { |expected, *rest| super(@dogged_expected = expected, *rest) }
  define_method(:finish) do
    add.("end", "", "") if @dogged_expected && examples.size >= @dogged_expected && !RSpec.world.non_example_failure
    super()
  end
end)
RUBY
export SPEC_OPTS="--require \\"$DOGGED_PROBES/rspec.rb\\"${SPEC_OPTS:+ $SPEC_OPTS}"
"""


class RSpecTotals(TotalsReader):
    replaced_by = ("rspec",)
    lines = r"(?P<counts>\d+ examples?, \d+ failures?(?:, \d+ pending)?)(?P<stopped>, \d+ errors? occurred.*)?$"


def _find(project: Project) -> Toolchain | None:
    found, bundle = Toolchain("ruby"), "bundle exec " * project.has("Gemfile")
    if project.has(".rspec") or any(path.startswith("spec/") and path.endswith("_spec.rb") for path in project.paths):
        found.commands["tests"] = f"{bundle}rspec"
    if project.has(".rubocop.yml"):
        found.commands["lint"] = f"{bundle}rubocop"
    found.setup = "bundle install" if bundle else None
    return found if found.commands else None


RUBY = Ecosystem(
    "ruby",
    suffixes="rb",
    runners="rspec, rails test, cucumber",
    linters="rubocop, standardrb",
    interpreters="ruby",
    tasks=(TaskRunner("rake", ("Rakefile",)),),
    configuration={"test": r"\.rspec(-local)?|\.simplecov|Rakefile", "lint": r"\.(rubocop[^/]*|standard)\.yml"},
    caches=".rspec_status",
    home_caches={"bundle": "~/.bundle/cache/, ~/.gem/specs"},
    test_definition=r"""^\s*(?:(?:it|specify|test) +['"{]|def test_)""",
    suppressions=r"(?:rubocop|standard):(?:disable|todo)",
    runner_marks=r"\bRSpec\b|\bMinitest\b|\.env\.test\?|DOGGED_PROBES|(?:\$0|PROGRAM_NAME).*rspec",
    # All specs load into one process, where any class can be opened again.
    patches=files_like(
        r"^(?:def |module |class (?!\S*Test\b))|RSpec\.configure|^\s*def [A-Z]\w*\."
        r"|\.(?:(?:class|module|instance)_(?:eval|exec)|prepend|define_(?:singleton_)?method|const_set)\b"
    ),
    readers=(RSpecTotals,),
    probe=_PROBE,
    library_frames=r"/gems/",
    find=_find,
    rewrites=calls_like(r"\brubocop\b.* (-[aAx]|--auto-?correct\S*)(?!\S)"),
)
