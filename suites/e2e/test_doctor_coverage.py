"""Each known way in which such sandboxes fail on Windows is detected, or prevented with a test."""

import json
import subprocess

from box import ROOT

REPORTED = """
stale-password account-locked password-expired logon-right-missing logon-access-denied
account-missing sandbox-profile-broken logon-session-leak installer-detection
elevation-cancelled setup-dll-init helper-not-found real-user-misresolved non-ascii-profile
state-file-corrupt own-dir-acl-denied payload-too-long proxy-port-uac-storm av-edr-block
msix-shell runner-handshake-timeout session-zero-desktop child-dll-init default-dacl-overflow
root-not-owned sandbox-owned-files git-dubious-inside git-dir-readonly volume-without-acls
mapped-or-unc-cwd descendants-lack-ace slow-acl-propagation orphan-aces ssh-key-acl
overbroad-grant long-path-acl ancestor-unreadable per-user-tool-unreadable msys-cygwin
named-pipe-eperm schannel-no-credentials python-private-tempdir docker-wsl-denied
orphan-processes firewall-policy-ineffective dns-ping-leak network-not-blocked
delete-outside-root write-outside-root deny-read-unreliable
"""
FORESEEN = """
secondary-logon-disabled filtering-engine-disabled firewall-profile-off fat-volume
localized-group-names password-policy
"""

# The test that shows why it cannot happen.
PREVENTED = {
    "real-user-misresolved": "test_several_users_share_a_machine",
    "non-ascii-profile": "test_set_up_run_and_remove_leave_the_machine_as_it_was",
    "payload-too-long": "test_long_path_lists_do_not_travel_on_a_command_line",
    "proxy-port-uac-storm": "test_proxy_variables_never_cause_a_prompt",
    "default-dacl-overflow": "the_default_dacl_does_not_grow_with_the_roots",
    "git-dubious-inside": "safe_directories_follow_the_callers_git_settings",
    "long-path-acl": "test_a_long_path_is_reached",
    "localized-group-names": "test_a_localized_machine_with_a_strict_password_policy",
    "password-policy": "test_a_localized_machine_with_a_strict_password_policy",
}


def test_every_kind_is_detected_or_prevented():
    words = [ROOT / "build/native/bin/sbx", "doctor", "--list", "--json"]
    checks = json.loads(subprocess.check_output(words))["checks"]
    detected = {kind for check in checks for kind in check["covers"]}
    reported = set(REPORTED.split())
    assert len(reported) == 50
    assert detected | set(PREVENTED) == reported | set(FORESEEN.split())
    assert len(detected & reported) >= 40


def test_the_tests_of_prevention_exist():
    paths = [*ROOT.glob("suites/unit/test_*.c"), *ROOT.glob("suites/e2e/test_*.py")]
    sources = "".join(path.read_text() for path in paths)
    assert [name for name in PREVENTED.values() if f" {name}(" not in sources] == []
