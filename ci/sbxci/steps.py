"""What one leg of the CI matrix runs, in order. This is data: leg.py carries it out."""

from dataclasses import dataclass, field

from sbxci import host
from sbxci.legs import ACCOUNTS, Leg

# The name has no "sbx" in it, so that the search for residue does not find it.
STANDARD_USER = "ci-standard"
ACCESS_MODEL_TEST = "^windows_test_access_real$"
BUILD_PROGRAMS = "build the programs"


@dataclass(frozen=True)
class Step:
    """Has either a command, in which leg.py replaces each {name}, or a task of leg.py's."""

    name: str
    minutes: float
    command: list[str] = field(default_factory=list)
    task: str | None = None
    account: str | None = None  # None: whoever started the leg, in the checkout
    output: str | None = None  # the file that gets its stdout, under --out
    judged: bool = True  # whether its failure turns the leg red
    if_failed: str | None = None  # runs only if the step of that name failed
    tidies: bool = False  # runs even after Ctrl-C


def build_command(leg: Leg, *targets: str) -> list[str]:
    command = ["cmake", "--build", "--preset", leg.preset, "--parallel", str(host.JOBS)]
    # Ninja would stop at the first error. MSBuild goes on by itself.
    keep_going = [] if leg.preset.startswith("msvc") else ["--", "-k", "0"]
    return [*command, *(["--target", *targets] if targets else []), *keep_going]


def building(leg: Leg) -> list[Step]:
    configure, programs = ["cmake", "--preset", leg.preset], build_command(leg, "programs")
    lenient = [*configure, "--compile-no-warning-as-error"]
    return [
        Step("find the tools", 10, task="find_tools"),
        Step("configure", 25, configure),
        Step("keep the build's logs", 2, task="keep_build_logs", judged=False),
        Step(BUILD_PROGRAMS, 15, programs),
        # A new compiler's warning turns the leg red, but need not cost its reports.
        Step("allow warnings", 5, lenient, judged=False, if_failed=BUILD_PROGRAMS),
        Step("build with warnings", 15, programs, judged=False, if_failed=BUILD_PROGRAMS),
        Step("package", 3, task="package"),
    ]


def no_sandbox_report(leg: Leg, account: str) -> str:
    return f"{leg.logs_folder}/no-sandbox.{account}.json"


def without_a_sandbox(leg: Leg, account: str) -> list[Step]:
    """Shows the harness's own faults. `verify` must fail here, so the second step judges."""
    verify = ["{sbx}", "verify", "--launcher", "{launcher}", "--json"]
    report = no_sandbox_report(leg, account)
    return [
        Step(f"no sandbox ({account})", 12, verify, None, account, report, judged=False),
        Step(f"all leaks with no sandbox ({account})", 1, task="judge_no_sandbox", account=account),
    ]


def checks_of(leg: Leg, account: str, mode: str) -> list[Step]:
    windows = leg.os == "windows"
    flags = ["--mode", mode] if windows else []
    # Which cases can run on Linux depends on the kernel; there the baseline guards against skips.
    verify = ["{sbx}", "verify", *flags, *["--strict"] * windows, "--json", "--label", leg.label]
    whoami = ["{sbx}", "run", *flags, "--", "{whoami}", "/all"]
    return [
        *[Step(f"whoami ({account}, {mode})", 3, whoami, None, account)] * windows,
        Step(f"doctor ({account}, {mode})", 5, ["{sbx}", "doctor", *flags], None, account),
        Step(
            f"verify ({account}, {mode})", 15, verify, None, account, leg.report_file(account, mode)
        ),
    ]


def contracts(leg: Leg, account: str, when: str) -> Step:
    output = f"{leg.logs_folder}/contracts.{account}.{when}-setup.json"
    command = ["{contracts}", "--json"]
    return Step(f"contracts ({account}, {when} setup)", 8, command, None, account, output)


def windows_steps_of(leg: Leg, account: str) -> list[Step]:
    # Nobody is there to answer UAC, so the administrator acts for the standard user.
    whose = ["--user", STANDARD_USER] if account == "standard" else []
    remove = ["{sbx}", "setup", "--remove"]
    # The user's own part comes first. It ends in a refusal, where it would need UAC.
    own_part = Step("remove ACEs (standard)", 5, remove, None, account, judged=False)
    return [
        Step(f"whoami ({account}, outside)", 1, ["{whoami}", "/all"], None, account),
        contracts(leg, account, "before"),
        *without_a_sandbox(leg, account),
        *checks_of(leg, account, "unelevated"),
        Step(f"setup ({account})", 5, ["{sbx}", "setup", *whose], None, "admin"),
        Step(f"setup --check ({account})", 2, ["{sbx}", "setup", "--check"], None, account),
        contracts(leg, account, "after"),
        *checks_of(leg, account, "elevated"),
        *([own_part] if whose else []),
        Step(f"setup --remove ({account})", 5, [*remove, *whose], None, "admin"),
    ]


def windows_plan(leg: Leg) -> list[Step]:
    ctest = ["ctest", "--preset", leg.preset]
    return [
        *building(leg),
        Step("build the launcher that confines nothing", 5, build_command(leg, "pass-on")),
        Step("install", 2, task="install"),
        *[Step("undo the runner's conveniences", 2, task="make_stock")] * leg.stock,
        Step("create the standard user", 1, task="create_user"),
        Step("admit it to the session", 1, task="admit_user", judged=False),
        Step("log it on", 5, task="log_user_on"),
        Step("list the machine", 5, task="list_machine"),
        *(step for account in ACCOUNTS for step in windows_steps_of(leg, account)),
        Step("nothing is left", 5, task="find_residue"),
        Step("delete the standard user", 3, task="delete_user", judged=False, tidies=True),
        Step("uninstall", 2, task="uninstall", judged=False, tidies=True),
        Step("build the tests", 15, build_command(leg)),
        Step("tests", 15, [*ctest, "--exclude-regex", ACCESS_MODEL_TEST]),
        Step("access model", 5, [*ctest, "--verbose", "--tests-regex", ACCESS_MODEL_TEST]),
    ]


def plan(leg: Leg) -> list[Step]:
    if leg.os == "windows":
        return windows_plan(leg)
    setup = ["{sbx}", "setup"]
    steps = [*building(leg), Step("setup", 2, setup, None, "admin")]
    for account in ACCOUNTS:
        steps += [*without_a_sandbox(leg, account), *checks_of(leg, account, "linux")]
    return [*steps, Step("setup --remove", 2, [*setup, "--remove"], None, "admin", tidies=True)]


def required_names(leg: Leg) -> list[str]:
    return [step.name for step in plan(leg) if step.judged]
