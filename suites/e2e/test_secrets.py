"""Secrets in the environment, --keep-env and --set-env."""

import json

import pytest

TAIL = "Decoy0" * 7
SECRETS = {
    "GITHUB_TOKEN": "a",
    "AWS_SECRET_ACCESS_KEY": "a",
    "AWS_ACCESS_KEY_ID": "a",
    "PGPASSWORD": "123456",
    "MYSQL_PWD": "a",
    "DB_PASS": "a",
    "OPENAI_API_KEY_2": "a",
    "RAILS_MASTER_KEY": "a",
    "API_TOKENS": "a,b",
    "github_token": "a",
    "ORG_GRADLE_PROJECT_signingPassword": "a",
    "npm_config_//registry.invalid/:_authToken": "a",
    "COMPOSER_AUTH": "{}",
    "SLACK_WEBHOOK_URL": "https://hooks.invalid/a",
    "DEPLOY": "-----BEGIN " + "PRIVATE KEY-----\na\n",
    "FORGE": "ghp_" + TAIL,
    "SETTINGS": json.dumps({"model": "sk-ant-" + TAIL}),
    "HEADER": "Bearer eyJhbGci" + TAIL,
    "CONNECTION": "Server=db.invalid;Password=a",
    "JDBC": "jdbc:postgresql://db.invalid/a?user=b&password=c",
}
HARMLESS = {
    "GIT_AUTHOR_NAME": "a",
    "SSL_CERT_FILE": "/a",
    "TOKENIZERS_PARALLELISM": "maybe",
    "GIT_CONFIG_KEY_0": "core.pager",
    "SSH_AUTH_SOCK": "/a",
    "OLDPWD": "/",
    "KEYTIMEOUT": "20",
    "MONKEY": "a",
    "SECRETARY": "a",
    "PASSWORD_STORE_DIR": "/a/b",
    "MAX_OUTPUT_TOKENS": "4096",
    "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
    "EMPTY_TOKEN": "",
    "PROJECT": "/home/a/sk-ant-" + TAIL,
    "BRANCH": "sk-mend-the-parser-for-very-long-names-2",
    "REMOTE": "ssh://git@forge.invalid:22/a",
    "SCOPED": "http://registry.invalid:4873/@scope/name",
    "ADDRESS": "http://[::1]:80/@a",
    "EMAIL": "a:b@mail.invalid",
}
URLS = {
    "PIP_INDEX_URL": ("https://a:b@index.invalid/simple", "https://a@index.invalid/simple"),
    "RAW_AT": ("postgres://a:b@c@db.invalid:5432/d", "postgres://a@db.invalid:5432/d"),
    "RAW_SLASH": ("postgres://a:b/c#d@db.invalid/e", "postgres://a@db.invalid/e"),
    "NUMBER": ("amqp://a:1234@queue.invalid", "amqp://a@queue.invalid"),
    "NO_USER": ("redis://:b@cache.invalid", "redis://cache.invalid"),
    "CLONE": (f"https://ghp_{TAIL}@forge.invalid/a", "https://forge.invalid/a"),
    "GOPROXY": (
        "https://one.invalid,https://a:b@two.invalid|https://c:d@three.invalid",
        "https://one.invalid,https://a@two.invalid|https://c@three.invalid",
    ),
    "http_proxy": ("a:b@proxy.invalid:3128", "a@proxy.invalid:3128"),
    "GIT_CONFIG_VALUE_0": ("AUTHORIZATION: basic YTpi", ""),
}


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def seen(box, env, *flags):
    result = box.sbx("run", *flags, "--", "env", "-0", env=env)
    assert result.returncode == 0, result.stderr
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)


def config(box, text):
    return "--config", box.write(box.outside / "c.toml", text)


def test_secrets_go_and_settings_stay(box):
    env = seen(box, SECRETS | HARMLESS)
    assert set(env) & set(SECRETS) == set()
    assert {name: env.get(name) for name in HARMLESS} == HARMLESS


def test_a_url_loses_only_its_password(box):
    env = seen(box, {name: before for name, (before, _) in URLS.items()})
    assert {name: env.get(name) for name in URLS} == {name: url[1] for name, url in URLS.items()}


def test_git_still_starts_without_a_secret_setting(box):
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader"}
    env["GIT_CONFIG_VALUE_0"] = "Authorization: Bearer decoy"
    assert box.succeeds("git config http.extraHeader", env=env) == "\n"


def test_keep_env_lifts_only_the_default_rules(box):
    env = {"A_TOKEN": "a", "B_TOKEN": "b", "C_SECRET": "c", "INDEX": "https://a:b@c.invalid"}
    flags = [*config(box, '[sbx]\nkeep_env = ["INDEX"]'), "--keep-env", "*_TOKEN"]
    kept = seen(box, env, *flags, "--unset-env", "B_*")
    assert {name: kept[name] for name in env if name in kept} == {
        "A_TOKEN": "a",
        "INDEX": env["INDEX"],
    }


def test_set_env_wins_and_a_flag_wins_over_the_config(box):
    flags = config(
        box,
        '[shell_environment_policy]\nexclude = ["A"]\nset = { A = "codex", B = "codex" }\n'
        '[sbx.set_env]\nB = "sbx"\nC = "sbx"\nD = "sbx"\nEMPTY = ""\nCARGO_HOME = "/é"',
    )
    env = seen(
        box, {"A": "host"}, *flags, "--set-env=C=x=y", "--set-env", "MY_TOKEN=t", "--unset-env", "D"
    )
    assert [env.get(name) for name in ("A", "B", "C", "D", "EMPTY", "CARGO_HOME", "MY_TOKEN")] == [
        *("codex", "sbx", "x=y", None, "", "/é", "t")
    ]


def test_ignore_default_excludes_can_only_tighten(box):
    env = {"A_TOKEN": "a", "MONKEY": "b"}
    table = "[shell_environment_policy]\nignore_default_excludes = "
    assert set(seen(box, env, *config(box, table + "false"))) & set(env) == set()
    flags = config(box, table + "true")
    assert set(seen(box, env, *flags)) & set(env) == {"MONKEY"}
    assert "c.toml:2: ignore_default_excludes does not" in box.sh("true", *flags, env=env).stderr


def test_a_dry_run_names_what_goes(box):
    env = {"B_TOKEN": "b", "A_TOKEN": "a", "INDEX": "https://a:b@c.invalid", "KEPT_TOKEN": "k"}
    flags = ["--keep-env", "KEPT_*", "--set-env", "MODE=on", "--set-env", "C_TOKEN=c"]
    policy = box.policy(*flags, env=env)
    assert (policy["removed_env"], policy["trimmed_env"]) == (["A_TOKEN", "B_TOKEN"], ["INDEX"])
    assert (policy["keep_env"], policy["set_env"]) == (["KEPT_*"], {"MODE": "on", "C_TOKEN": None})


@pytest.mark.parametrize("command", [["run", "--dry-run"], ["doctor", "--json"], ["explain", "."]])
def test_sbx_prints_no_value(box, command):
    env = {"A_TOKEN": TAIL, "https_proxy": f"http://a:{TAIL}@127.0.0.1:9"}
    env["GOOGLE_APPLICATION_CREDENTIALS"] = json.dumps({"private_key": TAIL})
    result = box.sbx(*command, "--set-env", f"B_TOKEN={TAIL}", env=env)
    assert result.stdout
    assert TAIL not in result.stdout + result.stderr


@pytest.mark.parametrize("who", ["root_box", "ordinary_box"])
def test_no_process_in_the_sandbox_still_has_the_secret(request, who):
    script = "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; true"
    shown = request.getfixturevalue(who).succeeds(script, env={"A_TOKEN": TAIL, "MODE": "visible"})
    assert "MODE=visible" in shown
    assert TAIL not in shown


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set-env", TAIL], "needs NAME=VALUE"),
        (["--set-env", f"={TAIL}"], "needs NAME=VALUE"),
        (["--set-env", "TMPDIR=/a"], "--temp"),
        (["--keep-env", f"A={TAIL}"], "is not the name of one variable"),
        (["--unset-env", "A,B"], "is not the name of one variable"),
        (["--unset-env", "$A"], "is not the name of one variable"),
    ],
)
def test_bad_flags_name_the_cause_but_no_value(box, flags, cause):
    message = box.error(*flags)
    assert cause in message
    assert TAIL not in message


def test_a_failed_command_gets_a_hint_with_names_only(box):
    env = {f"A{number}_TOKEN": TAIL for number in range(10)}
    assert box.sh("true", env=env).stderr == box.sh("false").stderr == ""
    (hint,) = box.sh("false", env=env).stderr.splitlines()
    assert "A0_TOKEN, A1_TOKEN" in hint
    assert "and 2 more; --keep-env" in hint
    assert TAIL not in hint
