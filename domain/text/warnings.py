"""Warnings that read the same wherever they are shown: inside Pi, from `dogged run`, and in the story."""

from pi_dogged.domain.events import decisions as d
from pi_dogged.domain.events import facts as f
from pi_dogged.domain.events.base import Event
from pi_dogged.domain.events.evidence import Inherited
from pi_dogged.domain.sandbox import refusal_for_user
from pi_dogged.domain.text.checks import NOT_EXECUTABLE, NOT_FOUND, empty_glob_warnings, exit_text
from pi_dogged.domain.text.units import duration, tools_named


def warnings_of(event: Event) -> list[str]:
    match event:
        case f.FilesPutBack():
            return [event.notice]
        case f.FilesPinned():
            return empty_glob_warnings(event.empty)
        case f.FilesCounted():
            return empty_glob_warnings(glob for glob, files in event.counts.items() if not files)
        case f.OriginalsRecorded(when="start", problem=str(problem)):
            return [f"Edits to tests will not be seen, as the starting files could not be recorded: {problem}."]
        case f.CommitChecked():
            return list(event.notes)
        case f.OriginalsRecorded() if event.note:
            return [event.note]
        case f.OriginalsRecorded(inherited=Inherited(rejection=rejection)):
            return [f"These files were rejected under the last goal, and that doubt stays: {rejection.reason}"]
        case f.BaselineCheckFinished(result=result) if result.exit_code in (None, NOT_FOUND, NOT_EXECUTABLE):
            return [f"The baseline of {result.name} has no results: {exit_text(result)}. The goal goes on."]
        case f.CheckFinished(result=result) | f.BaselineCheckFinished(result=result) if not result.passed:
            return [f"{result.name}: {refusal}"] if (refusal := refusal_for_user(result.excerpt)) else []
        case f.ReviewStarted(problem=str(problem)):
            return [f"The reviewer gets no diff, and has to go by the files as they are: {problem}."]
        case d.BaselineFinished():
            return list(event.warnings)
        case d.PriceMissing():
            return [
                f"Pi knows no price for {event.model}, so the limit on cost cannot stop it. "
                "Limit its tokens instead: --max-tokens, or maxTokens."
            ]
        case d.ToolOverdue():
            return [
                f"A call of {tools_named(event.tools)} has been running for {duration(event.seconds)}. "
                "--tool-timeout, or toolTimeoutMs, sets a limit for one call."
            ]
        case d.RepeatsNoticed():
            return [f"The same {event.tool} call has given the same result {event.times} times. The model was told."]
        case d.RepeatsInterrupted():
            return [f"Interrupted the model after {event.times} repeats of one {event.tool} call, to run the checks."]
    return []
