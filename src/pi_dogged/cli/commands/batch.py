"""`dogged batch`."""

from pathlib import Path
from typing import Any

import click

from pi_dogged.cli.batch_flags import BatchFlags
from pi_dogged.cli.batch_running import run_batch
from pi_dogged.cli.options import duration, json_option
from pi_dogged.cli.run_flags import LATEST
from pi_dogged.cli.run_options import PassingOn, RunFlags, run_options


@click.command("batch", cls=PassingOn)
@click.argument("file", metavar="[PLAN.md]", required=False, type=click.Path(path_type=Path))
@click.option("--jobs", "-j", type=click.IntRange(1, 1000), metavar="N", help="Goals at once.  [default: 1]")
@click.option(
    "--attempts", type=click.IntRange(1, 100), metavar="N", help="Fresh starts for a goal, the first included."
)
@click.option("--models", metavar="A,B", help="The model for each attempt. The last one stays.")
@click.option("--into", metavar="BRANCH", help="Also merge the results into this branch, one at a time.")
@click.option("--max-total-cost", type=click.FloatRange(0, 1e9, min_open=True), metavar="USD")
@click.option("--max-total-time", callback=duration, metavar="TIME")
@click.option("--resume", is_flag=False, flag_value=LATEST, metavar="[BATCH]", help="Carry on, with the same flags.")
@click.option("--again", is_flag=True, help="Also run the goals that have passed from this commit before.")
@click.option("--dry-run", is_flag=True, help="Show how the list is read, and start nothing.")
@click.option("--team", is_flag=True, help="Hand the goals to the team's workers.")
@click.option("--remote", metavar="URL", help="With --team: the git remote that the code travels through.")
@click.option("--detach", is_flag=True, help="With --team: return once the goals are queued.")
@run_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Work through a Markdown list of goals, one branch each.

    The options of `dogged run` apply to each goal.
    """
    own = BatchFlags(**{name: options.pop(name) for name in BatchFlags.__dataclass_fields__})
    run_batch(own, RunFlags(**options), as_json=as_json)
