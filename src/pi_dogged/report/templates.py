"""The templates that every page is made from, with their filters."""

from zlib import crc32

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pi_dogged import __version__
from pi_dogged.domain.sanitize.shown import shown, shown_path
from pi_dogged.domain.text import checks, git_words, next_steps, status, units
from pi_dogged.projections.batch_outcome import batch_name, batch_status, next_command
from pi_dogged.report import axis, charts, grid_view

_FILTERS = (
    *(units.count, units.dollars, units.duration, units.shorten, checks.exit_text, checks.changed_files),
    *(shown_path, charts.compact, axis.clock, axis.day, axis.when),
    *(git_words.name_of, git_words.requests_in, git_words.title_of, batch_name),
)


def environment(*more_packages: str) -> Environment:
    made = Environment(
        loader=ChoiceLoader([PackageLoader(package, "") for package in ("pi_dogged.report", *more_packages)]),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {each.__name__: each for each in _FILTERS}
    made.filters["percent"] = lambda share: f"{round(share, 2):g}%"
    made.filters["digest"] = lambda text: f"{crc32(ascii(text).encode()):x}"
    made.tests["going_on"] = git_words.goes_on
    made.globals.update(
        version=__version__,
        period=axis.period,
        wait_line=status.wait_line,
        answer_command=next_steps.answer_command,
        batch_answer_command=next_command,
        batch_status=batch_status,
        LOOKS=grid_view.LOOKS,
        MARKERS=charts.MARKERS,
    )
    return made


def _as_text(value: object) -> object:
    """Escaping stops markup. This stops keys, escape codes, and the characters that reorder text."""
    return shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value
