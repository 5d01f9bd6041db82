"""Projections that the product builds a record at a time, for a whole list."""

from pi_dogged.projections.summary import Summary, add


def summarize(session, records):
    summary = Summary(session)
    for record in records:
        add(summary, record)
    return summary
