from hypothesis import given
from hypothesis import strategies as st

from pi_dogged.domain.pi_session.live_entries import LiveEntry, stopped

MOVES = st.sampled_from(["answer", "error", "error", "error, then a user's dot", "abort", "user", "user's dot", "tool"])


@given(st.lists(MOVES, max_size=30))
def test_once_a_request_was_answered_every_later_one_begins_with_it(moves):
    context, answered = [], []

    def add(kind, **fields):
        context.append(LiveEntry(f"{number} {kind}", kind, **fields))

    for number, move in enumerate(moves):  # noqa: B007
        request = [entry for entry in context if entry.stop_reason not in ("error", "aborted")]
        assert request[: len(answered)] == answered
        if move == "answer":
            answered = request
            add("assistant", stop_reason="stop")
        elif move.startswith("error"):
            add("assistant", stop_reason="error")
            stop = stopped(context, queued=False)
            context[:] = [entry for entry in context if entry.id not in (*stop.dots, *stop.errors)]
            add("custom_message", custom_type="watchdog") if move == "error" else add("user", is_dot=True)
            since_answer = context[len(answered) :]
            last = max((i for i, entry in enumerate(since_answer) if entry.is_answer), default=-1)
            assert sum(entry.is_dot or entry.custom_type == "watchdog" for entry in since_answer[last + 1 :]) == 1
        elif move == "abort":
            add("assistant", stop_reason="aborted")
        else:
            add("toolResult" if move == "tool" else "user", is_dot=move == "user's dot")
