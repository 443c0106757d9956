"""Generated git configs, with the real git as the judge of what they say."""

import fnmatch
import random

import pytest

from box import ROOT, without_broker

COUNT = 300
HEADERS = [
    "[core]",
    "[user]",
    "[CoRe]",
    '[remote "o"]',
    "[remote.O]",
    '[color "a\\"]b"]',
    "[color]",
]
ODD_HEADERS = ['[core ""]', "[core.]", '[ "core"]', '[user\t"x"]', "[user ]", "[alias]", "[]", "["]
NAMES = ["name", "Email", "bare", "fetch", "ui", "eol"]
ODD_NAMES = ["fsmonitor", "pager", "uploadpack", "a.b", "1a", "é"]
VALUES = ["a", "b c", '"d ; e"', '" "', "\\\n", "\\n", "\\b", '\\"', "\\\\", " # f", ";g", "é", "="]
NOISE = [*'"\\\r\n\0\v\f\t[]#', "\r\n", "\\\r\n", "\ufeff", "\n[core]pager=x", "[core]pager"]


def generate(chance):
    def pick(usual, odd):
        return chance.choice(odd if chance.random() < 0.1 else usual)

    text = pick([""], ["\ufeff"])
    end = chance.choice(["\n", "\r\n"])
    for _ in range(chance.randint(1, 3)):
        text += pick(HEADERS, ODD_HEADERS) + pick([end], ["", " "])
        for _ in range(chance.randint(0, 2)):
            value = "".join(pick(VALUES, NOISE) for _ in range(chance.randint(0, 3)))
            text += pick(["\t"], ["#", ";"]) + pick(NAMES, ODD_NAMES)
            text += pick([f" = {value}", f"={value}"], [""]) + end
    at = chance.randint(0, len(text))
    return text[:at] + pick([""], NOISE) + text[at:]


def harmless_keys():
    text = (ROOT / "src/policy/defaults/harmless.txt").read_text()
    return text.split("[git]\n")[1].split("\n\n")[0].splitlines()


def read_by_git(box, path):
    """None if git refuses the file. Versions of git differ on blanks inside a value."""
    result = box.host("git", "config", "--list", "-z", "-f", path, encoding=None, errors=None)
    listed = result.stdout.decode().replace("\t", " ").replace("\r", " ").split("\0")[:-1]
    pairs = [entry.split("\n", 1) if "\n" in entry else [entry, "true"] for entry in listed]
    return None if result.returncode else pairs


@without_broker
@pytest.mark.parametrize("seed", [1])
def test_git_reads_only_harmless_settings_from_a_swept_config_and_none_is_lost(ordinary_box, seed):
    box, chance, keys = ordinary_box, random.Random(seed), harmless_keys()
    texts = [generate(chance) for _ in range(COUNT)]
    for number, text in enumerate(texts):
        box.write(box.outside / f"{number}/.git/config", text)
    box.succeeds(f"cp -r {box.outside}/. .")
    left = rewritten = 0
    for number, text in enumerate(texts):
        before = read_by_git(box, box.outside / f"{number}/.git/config")
        config = box.workspace / f"{number}/.git/config"
        if "\0" in text:
            assert not config.exists(), repr(text)
            continue
        after = read_by_git(box, config)
        assert after is not None, repr(text)
        kept = [p for p in before or after if any(fnmatch.fnmatchcase(p[0], key) for key in keys)]
        if before != []:
            assert after == kept, repr(text)
        is_taken = config.with_suffix(".sbx-quarantined").exists()
        assert is_taken == (before != after), repr(text)
        left += not is_taken
        rewritten += is_taken and before is not None
    assert min(left, rewritten) > COUNT / 10


@pytest.mark.slow
def test_git_reads_only_harmless_settings_from_a_config_that_the_broker_let_in(ordinary_box):
    box, chance, keys = ordinary_box, random.Random(1), harmless_keys()
    texts = [generate(chance) for _ in range(COUNT)]
    for number, text in enumerate(texts):
        box.write(box.outside / f"{number}/.git/config", text)
    box.sh(f"cp -r {box.outside}/. .")
    configs = [box.workspace / f"{number}/.git/config" for number in range(COUNT)]
    let_in = [(path, text) for path, text in zip(configs, texts, strict=True) if path.exists()]
    for config, text in let_in:
        assert config.read_bytes().decode() == text
        settings = read_by_git(box, config)
        assert settings is not None, repr(text)
        for name, _ in settings:
            assert any(fnmatch.fnmatchcase(name, key) for key in keys), repr(text)
    assert COUNT / 10 < len(let_in) < COUNT * 9 / 10
