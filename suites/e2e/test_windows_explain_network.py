"""What sbx.exe foretells of connections, under Wine with the fake machine."""

import json
import socket

import pytest

from fake_machine import FakeMachine

pytestmark = pytest.mark.slow


def explain(machine, *words):
    done = machine.sbx("explain", "--json", *words, cwd=machine.home)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_drive_is_no_host_and_the_unelevated_mode_stops_nothing(tmp_path):
    machine = FakeMachine(tmp_path)
    read_only = ["--read-only", "--mode", "unelevated"]
    for path in ("C:80", "C://absent", "C:\\a@b:80"):
        assert "path" in explain(machine, *read_only, path)
    found = explain(machine, *read_only, "https://ann:pw@a.example")
    assert (found["connect"]["allowed"], found["connect"]["change"]) == (True, "--mode elevated")


def test_the_loopback_follows_the_set_up(tmp_path):
    machine = FakeMachine(tmp_path)

    def verdicts(*set_up):
        assert machine.sbx("setup", *set_up).returncode == 0
        places = (":5432", ":47200", ":47328", "a.example:443")
        flags = ("--read-only", "--allow-port=5432")
        return [explain(machine, *flags, place)["connect"]["allowed"] for place in places]

    assert verdicts() == [False, False, True, False]
    assert verdicts("--allow-loopback") == [True, False, True, False]


def test_the_doctor_sees_who_listens(tmp_path):
    machine = FakeMachine(tmp_path)
    machine.save("network", {"hosts_listeners": True})
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as idle:
        idle.bind(("127.0.0.1", 0))
        flags = [f"--allow-port={end.getsockname()[1]}" for end in (server, idle)]
        done = machine.sbx("doctor", "--json", "--read-only", "network", *flags, cwd=machine.home)
    ports = json.loads(done.stdout)["facts"]["network"]["ports"]
    assert [port["has_listener"] for port in ports] == [True, False]
