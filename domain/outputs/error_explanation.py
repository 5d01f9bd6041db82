"""What the watchdog would do about an error."""

from pi_dogged.domain.config.settings import Settings
from pi_dogged.domain.provider_errors.reading import Reading
from pi_dogged.domain.rules import backoff, fallback
from pi_dogged.domain.text.units import duration


def plan_for(reading: Reading, settings: Settings) -> str:
    if not settings.enabled:
        return "Nothing: the watchdog is off."
    if reading.wait_s:
        probes = ", and try once an hour meanwhile" if reading.wait_s > backoff.PROBE_S else ""
        steps = [f"Continue when the stated wait is over{probes}."]
    else:
        ceiling = backoff.ceiling_s(reading.kind, settings)
        first = min(settings.base_delay_ms / 1000, ceiling)
        steps = [f"Continue after {duration(first)}, doubling up to {duration(ceiling)}."]
    if reading.kind == "auth":
        steps.append("Continue at once when Pi's credentials change.")
    if settings.fallback_models:
        target = (
            "a fallback with a larger window" if reading.kind == "context_overflow" else settings.fallback_models[0]
        )
        at_once = fallback.is_hopeless(reading.kind, reading.wait_s or 0)
        when = "at once instead" if at_once else f"after {fallback.FAILURES_BEFORE_SWITCH} in a row"
        steps.append(f"Switch to {target} {when}.")
    if settings.give_up_after_ms:
        steps.append(f"Give up after {duration(settings.give_up_after_ms / 1000)}.")
    return " ".join(steps)
