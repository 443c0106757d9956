"""The option table and its layers: defaults, then the config, then flags."""

import json
import re

import pytest

from box import ROOT

TABLE = (ROOT / "src/policy/options.def").read_text()
ROWS = re.findall(r'^OPTION\(\w+, "(\w+)", SBX_(\w+),(.*(?:\n +.*)*)', TABLE, re.MULTILINE)
PLAIN_PATH_OPTIONS = [name for name, kind, rest in ROWS if "PAT" in kind and " = " not in rest]


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def save(box, content):
    return box.write(box.home / ".config/sbx/config.toml", content)


@pytest.mark.parametrize("name", PLAIN_PATH_OPTIONS)
def test_a_row_gives_the_flag_the_key_the_help_and_the_field(box, name):
    flag, path = f"--{name.replace('_', '-')}", str(box.outside)
    assert re.search(rf"^  {flag} [A-Z]+ +\w", box.sbx("run", "--help").stdout, re.MULTILINE)
    assert path not in json.dumps(box.policy()[name])
    typed = box.policy(flag, path)[name]
    assert path in json.dumps(typed)
    save(box, f"[sbx]\n{name} = {json.dumps([path] if isinstance(typed, list) else path)}")
    assert box.policy()[name] == typed


def test_a_flag_turns_off_what_the_config_turns_on(box):
    save(box, 'sandbox_mode = "read-only"\n[sandbox_workspace_write]\nnetwork_access = true')
    namespace = "readlink /proc/self/ns/net"
    hosts = box.host("sh", "-c", namespace).stdout
    assert box.succeeds(namespace) == hosts
    assert box.succeeds(namespace, "--no-network") != hosts
    assert "Read-only file system" in box.sh("touch made").stderr
    box.succeeds("touch made", "--no-read-only")
    assert (box.workspace / "made").exists()


@pytest.mark.parametrize("name", [name for name, kind, _ in ROWS if kind == "SWITCH"])
def test_the_last_form_of_a_switch_counts(box, name):
    flag = name.replace("_", "-")
    assert box.policy()[name] is False
    assert box.policy(f"--no-{flag}", f"--{flag}")[name] is True
    assert box.policy(f"--{flag}", f"--no-{flag}")[name] is False
    assert "takes no value" in box.error(f"--no-{flag}=1")


def test_the_configs_temp_folder_is_shared_until_a_flag_names_another(box):
    save(box, '[sbx]\ntemp = "../../shared temp"')
    box.succeeds('echo kept > "$TMPDIR/note"')
    assert (box.home / "shared temp/note").read_text() == "kept\n"
    assert box.succeeds('ls "$TMPDIR"', "--temp", box.outside) == ""


def test_the_doctor_does_not_make_the_configs_temp_folder(box):
    save(box, '[sbx]\ntemp = "~/absent"')
    result = box.sbx("doctor")
    assert result.returncode == 0, result.stdout
    assert not (box.home / "absent").exists()


def test_temp_elsewhere_in_a_config_is_another_programs_word(box):
    save(box, "temp = 0.2\n[profiles.cool]\ntemp = 0.1")
    assert box.policy()["temp"] is None


def test_the_doctors_trial_gets_the_switches_that_are_off(box):
    save(box, "[sandbox_workspace_write]\nnetwork_access = true")
    result = box.sbx("doctor", "--no-network")
    assert result.returncode == 0, result.stdout
