"""A model that works on many goals at once, and ways to look at a batch's results."""

import json
import re

from pi_dogged.demo.model import Step, call, say


def obedient(request):
    """Runs the command of the last `do: COMMAND` that its goal has, or of `mend: COMMAND` in a merge. Then it stops."""
    if request.body["messages"][-1]["role"] == "tool":
        return say()
    goal = next(text for text in reversed(request.user_texts) if "Goal: " in text)
    commands = re.findall(r"^\s*mend: (.*)" if "has now been applied" in goal else r"^\s*do: (.*)", goal, re.MULTILINE)
    return call("bash", command=commands[-1]) if commands else say()


def waiting(seconds):
    """As `obedient`, but its first answer to each brief takes this long."""

    def model(request):
        step = obedient(request)
        return Step(step.text, step.tools, delay_s=seconds) if step.tools else step

    return model


def file_goals(number, command="echo done > {name}"):
    names = (f"f{n}" for n in range(number))
    return "".join(
        f"## Write {name}\ndo: {command.format(name=name)}\ncheck: {name}=test -e {name}\n\n" for name in names
    )


def last_json(done):
    return json.loads(done.stdout.splitlines()[-1])


def files_on(world, revision, *git_options):
    return world.git(*git_options, "ls-tree", "-r", "--name-only", revision).split()


def branches_of(world, *git_options):
    return world.git(*git_options, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/dogged").split()
