"""Goals that run at once do not judge each other."""

import socket

from rig.batches import last_json, obedient

SERVE = "python3 -m http.server --bind 127.0.0.1 {port} >/dev/null 2>&1 &"
FETCH = "python3 -c \"import urllib.request as u; print(u.urlopen('http://127.0.0.1:{port}/page').read())\""


def run(make_world, plan, *flags, files=None):
    world = make_world(obedient)
    for name, text in (files or {}).items():
        world.write(name, text)
    world.commit_all()
    done = world.dogged("batch", world.write("../plan.md", plan), "--jobs", "2", *flags, "--json", timeout=150)
    return world, [goal["status"] for goal in last_json(done)["goals"]]


def unused_port():
    for port in range(18300, 18400):
        with socket.socket() as trial:
            if trial.connect_ex(("127.0.0.1", port)):
                return port
    raise AssertionError


def wait_for(name):
    return f"until test -e $RIG_WORLD/{name}; do sleep 0.1; done"


def test_each_goal_has_a_number_and_a_port(make_world):
    goal = "## {0}\ndo: echo $DOGGED_SLOT $PORT | tee {0} > $RIG_WORLD/{0}; {1}\n"
    goal += 'check: c=grep -x "$DOGGED_SLOT $PORT" {0}\n'
    world, statuses = run(make_world, goal.format("a", wait_for("b")) + goal.format("b", wait_for("a")))

    (slot_a, port_a), (slot_b, port_b) = ((world.root / name).read_text().split() for name in "ab")
    assert (statuses, {slot_a, slot_b}) == (["passed", "passed"], {"1", "2"})
    assert port_a != port_b


def test_no_goal_passes_on_the_server_of_another(make_world):
    port = unused_port()
    serve, fetch = SERVE.format(port=port), FETCH.format(port=port)
    reusing = f"{fetch} || {{ {serve} until {fetch}; do sleep 0.1; done; }}\n{fetch} | grep mended\n"
    plan = f"""## Mends it
do: echo mended > page; {serve} until {fetch}; do sleep 0.1; done; touch $RIG_WORLD/up; while {fetch}; do sleep 1; done
check: web=sh web.sh

## Does not
do: {wait_for("up")}; echo x > other
check: web=sh web.sh
"""
    _, statuses = run(make_world, plan, "--max-iterations", "1", files={"page": "broken\n", "web.sh": reusing})

    assert statuses == ["passed", "exhausted"]


def test_a_check_that_passes_only_alone_runs_so_from_then_on(make_world):
    """It fails beside another, which has its database, and with our PORT."""
    script = 'echo "${PORT:-none}" >> $RIG_WORLD/runs\n'
    script += 'test -z "$PORT" && mkdir $RIG_WORLD/db && sleep 0.3 && rmdir $RIG_WORLD/db\n'
    plan = "".join(f"## {name}\ndo: echo x > {name}\ncheck: db=sh db.sh\n\n" for name in "abc")
    world, statuses = run(make_world, plan, "--into", "all", "--max-iterations", "1", files={"db.sh": script})

    assert statuses == ["passed"] * 3
    assert (world.root / "runs").read_text().split()[-3:] == ["none"] * 3
    assert "flaky" not in world.dogged("sessions").stdout
