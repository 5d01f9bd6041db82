import json

from pi_dogged.domain.pi_session.conversation import last_words, running_calls

KEY = "sk-ant-api03-" + "Zx9" * 20


def entry(id, parent, role="assistant", *parts, time=2, **more):
    message = {"role": role, "content": list(parts), "timestamp": time * 1000, **more}
    return json.dumps({"id": id, "parentId": parent, "message": message}).encode()


def text(words):
    return {"type": "text", "text": words}


def tool(id, name, **arguments):
    return {"type": "toolCall", "id": id, "name": name, "arguments": arguments}


def test_the_last_words_are_those_of_the_branch_and_of_the_goal():
    lines = [
        entry("a", None, "assistant", text("before the goal"), time=1),
        entry("b", "a", "assistant", text(f"\x1b[31mthe key is {KEY}")),
        entry("c", "a", "assistant", text("another branch")),
        entry("d", "b", "assistant", tool("1", "bash", command="ls")),
        b'{"id": "e", "parentId": "d", "mess',
    ][::-1]
    assert last_words(lines, "d", since=2) == last_words(lines, None, since=2) == "the key is [masked]"
    assert last_words(lines, "c", since=2) == "another branch"
    assert last_words(lines, "a", since=2) == ""


def test_running_calls_are_those_with_no_result_yet():
    calls = tool("1", "read", path="a.py"), tool("2", "bash", command=f"API_KEY={KEY} make\nall"), tool("3", "other")
    lines = [entry("a", None, "assistant", *calls), entry("b", "a", "toolResult", text("x"), toolCallId="1")]
    assert running_calls(lines[::-1]) == ["bash: API_KEY=[masked] make all", "other"]
