"""Real tools, unchanged, through the list. Each is refused, and then gets the report's flag."""

import re

import pytest

import denial_runs
from box import ROOT, at_both_levels, without_broker
from own_network import PUBLIC, read_until
from own_site import HOST, SiteUser
from registries import GO_MODULE

pytestmark = pytest.mark.slow

OTHER = ["--allow-host", "other.example"]
PAGE = f"https://{HOST}/page"
JAVA = """class Fetch { public static void main(String[] words) throws Exception {
    var address = java.net.URI.create(words[0]);
    System.out.write(address.toURL().openStream().readNBytes(1));
    var request = java.net.http.HttpRequest.newBuilder(address).build();
    var asText = java.net.http.HttpResponse.BodyHandlers.ofString();
    var client = java.net.http.HttpClient.newHttpClient();
    System.out.print(client.send(request, asText).body().substring(1));
}}"""


@pytest.fixture
def user(box, network, real_tool):
    made = SiteUser(box, network, real_tool)
    made.registries.files["/page"] = "42\n"
    return made


# Each of these prepares a tool, and returns a script that prints 42 if it can reach HOST.
def curl(user):
    return f"curl -fsS {PAGE}"


def answering_repository(user):
    repository = user.box.repository(user.box.outside / "app")
    user.box.git("commit", "--allow-empty", "-qm", "42", cwd=repository)
    return repository


def git_over_https(user):
    url = user.serve_over_https(answering_repository(user))
    return f"git clone -q {url} app; git -C app log -1 --format=%s"


def git_over_ssh(user):
    answering_repository(user)
    user.serve_over_ssh()
    script = f"git clone -q git@{HOST}:app; cd app; git push -q origin @:refs/heads/new"
    return f"{script}; git -C {user.box.outside}/app log -1 --format=%s new"


def npm(user):
    user.write(".npmrc", f"registry={user.registries.npm}\nfetch-retries=0\nupdate-notifier=false")
    user.write("package.json", "{}")
    return "npm install --no-audit answer >&2; node_modules/.bin/answer"


def pip(user):
    flags = f"--disable-pip-version-check --retries 0 --index-url {user.registries.pypi}"
    return (
        f"/usr/bin/python3 -m pip install {flags} -t lib answer >&2; PYTHONPATH=lib lib/bin/answer"
    )


def cargo(user):
    user.need_cargo()
    user.write(".cargo/config.toml", user.registries.cargo_config + "[net]\nretry = 0\n")
    user.write("Cargo.toml", '[package]\nname = "app"\n[dependencies]\nanswer = "1"')
    user.write("src/main.rs", 'extern crate answer; fn main() { println!("{}", answer::N) }')
    return "cargo run"


def go(user):
    user.install("go")
    user.on_host(f"go telemetry off; go env -w GOPROXY={user.registries.go} GONOSUMDB={GO_MODULE}")
    source = f"$(go env GOMODCACHE)/{GO_MODULE}@v1.0.0/main.go"
    return f"go mod download {GO_MODULE}@v1.0.0; echo $(($(grep -o '6 . 7' {source})))"


def nodes_fetch(user):
    return f"node -e \"fetch('{PAGE}').then(r => r.text()).then(t => process.stdout.write(t))\""


def java(user):
    store = user.keys / "trusted"
    user.write("Fetch.java", JAVA)
    user.on_host(
        f"keytool -importcert -noprompt -storepass decoys -keystore {store} -file $SSL_CERT_FILE;"
        "javac -J-XX:TieredStopAtLevel=1 Fetch.java"
    )
    trust = f"-Djavax.net.ssl.trustStore={store} -Djavax.net.ssl.trustStorePassword=decoys"
    return f"java -XX:TieredStopAtLevel=1 {trust} Fetch {PAGE}"


def bash_which_knows_no_proxy(user):
    def talk(peer):
        user.registries.requests.append((read_until(peer), None))
        peer.sendall(b"HTTP/1.0 200 OK\r\n\r\n42\n")

    user.network.serve(PUBLIC, 80, talk)
    request = f"GET / HTTP/1.0\\r\\nHost: {HOST}\\r\\n\\r\\n"
    return f"bash -ec 'exec 3<> /dev/tcp/{HOST}/80; printf \"{request}\" >&3; tail -1 <&3'"


WITH_VARIABLES = [curl, git_over_https, npm, pip, cargo, go, java]


def is_refused_and_then_allowed(user, script):
    script = f"set -e; {script}"
    refused, status = denial_runs.run(user.box, script, *OTHER)
    assert refused.returncode, refused.stdout
    assert (user.fetched(), user.network.asked) == ([], [])
    assert any(HOST in line for line in denial_runs.report(refused)), refused.stderr
    (flags,) = {tuple(d["allow"]) for d in status["denials"] if d["kind"] == "network"}
    assert flags in [("--allow-host", HOST), ("--allow-host", f"{HOST}:22")]

    allowed, status = denial_runs.run(user.box, script, *OTHER, *flags)
    assert (allowed.returncode, allowed.stdout) == (0, "42\n"), allowed.stderr
    assert [denial for denial in status["denials"] if denial["kind"] == "network"] == []
    assert user.fetched()
    assert set(user.network.asked) == {HOST}


@pytest.mark.parametrize(
    "tool", [*WITH_VARIABLES, git_over_ssh, nodes_fetch, bash_which_knows_no_proxy]
)
def test_a_tool(user, tool):
    is_refused_and_then_allowed(user, tool(user))


@without_broker
@pytest.mark.parametrize("box", ["ordinary"], indirect=True)
@pytest.mark.parametrize("tool", WITH_VARIABLES)
def test_a_tool_with_only_the_variables(user, tool):
    is_refused_and_then_allowed(user, tool(user))


@without_broker
def test_ssh_with_only_the_variables_needs_the_manuals_line(user):
    script = git_over_ssh(user)
    assert user.box.sh(f"set -e; {script}", "--allow-host", f"{HOST}:22").returncode
    assert user.fetched() == []
    line = re.search(r"^ProxyCommand .*", (ROOT / "docs/network.md").read_text(), re.MULTILINE)[0]
    with (user.keys / "config").open("a") as config:
        config.write(line)
    is_refused_and_then_allowed(user, script)


@at_both_levels
def test_javas_options_are_changed_only_where_they_must_be(ordinary_box, has_broker):
    def options(given, *flags):
        script = 'printf %s "$JAVA_TOOL_OPTIONS"'
        return ordinary_box.succeeds(script, *flags, env={"JAVA_TOOL_OPTIONS": given})

    harmless, elsewhere = "-Xmx1g", "-Dhttps.proxyHost=corp.example"
    assert options(harmless, *OTHER).startswith(harmless)
    assert (options(harmless, *OTHER) == harmless) == has_broker
    assert re.findall(r"https.proxyHost=(\S+)", options(elsewhere, *OTHER))[-1] == "127.0.0.1"
    assert options(elsewhere) == elsewhere
    assert options(elsewhere, *OTHER, "--set-env", f"JAVA_TOOL_OPTIONS={harmless}") == harmless
