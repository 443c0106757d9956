"""`dev.py matrix`: the page in a real browser, the Markdown and the JUnit XML."""

import codecs
import json
import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

from sample_reports import broken_reports, dev, report, save
from sbxci import markdown, reports, table

OURS = {"git.a": "pass", "git.b": "pass", "write.a": "pass", "socket.a": "known_gap"}
THEIRS = {"git.a": "fail", "git.b": "pass", "write.a": "pass", "socket.a": "error", "git.c": "skip"}
HOSTILE = "</td><img src=x onerror=document.title=1> | [a](b) `c` *d* _e_ &amp; ]]> {{7*7}} é十"


def matrix(folder, *documents):
    paths = [save(folder / f"{n}.json", document) for n, document in enumerate(documents)]
    result = dev("matrix", "--out", folder / "out", *paths)
    assert result.returncode == 0, result.stderr
    return folder / "out"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return matrix(tmp_path_factory.mktemp("matrix"), report(OURS), report(THEIRS, name="peer"))


@pytest.fixture(scope="module")
def hostile_out(tmp_path_factory):
    text = HOSTILE + "\x00\x1b\n\ud800\uffff"
    document = report({"git.a": "fail"}, mode=text, name=text, sku=text, build=text)
    document["label"] = text
    document["results"][0] |= dict.fromkeys(["id", "family", "claim", "reason", "expect"], text)
    document["results"][0]["witness"]["detail"] = text
    document["results"][0]["probe"] |= {"code": text, "name": text}
    return matrix(tmp_path_factory.mktemp("hostile"), document)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu", "dev-shm-usage"]
    for flag in ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        driver.set_window_size(1200, 900)
        yield driver


@pytest.fixture
def page(browser, out):
    browser.get("about:blank")
    browser.get((out / "index.html").as_uri())
    return browser


def shown(page, selector):
    elements = page.find_elements("css selector", selector)
    return [" ".join(element.text.split()) for element in elements if element.text]


def press(page, *keys):
    webdriver.ActionChains(page).send_keys(*keys).perform()


def test_the_page_counts_passes_by_family_in_words(page):
    assert shown(page, "#families tbody a") == ["write", "git", "socket"]
    assert shown(page, "#families td") == [
        *("1/1 ✓", "1/1 ✓"),
        *("2/2 ✓", "1/3 ✗ 1 fail ○ 1 skip"),
        *("0/1 △ 1 known gap", "0/1 ! 1 error"),
        *("3/4 △ 1 known gap", "2/5 ✗ 1 fail ! 1 error ○ 1 skip"),
    ]
    assert shown(page, "#cases td.absent") == ["not run"]


def test_the_filter_and_the_evidence_work_by_keyboard(page):
    assert len(shown(page, "tr.case")) == 5
    assert shown(page, "dd") == []
    press(page, Keys.TAB * 4, Keys.SPACE)  # past the three families' links
    assert shown(page, "tr.case code") == ["git.a", "git.c", "socket.a"]
    press(page, Keys.TAB, Keys.ENTER)
    assert shown(page, "dd") == ["blocked", "effect seen", "EROFS (30)", "no effect: no change"]


def luminance(colour):
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(page, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    pairs = page.execute_script("""
        const behind = e => {
            const colour = getComputedStyle(e).backgroundColor;
            return colour.startsWith("rgba") ? behind(e.parentElement) : colour;
        };
        return [...document.querySelectorAll("main *:not(input)")]
            .map(e => [getComputedStyle(e).color, behind(e)]);""")
    for text, background in ([luminance(colour) + 0.05 for colour in pair] for pair in pairs):
        assert (text / background if scheme == "dark" else background / text) >= 4.5


def test_the_page_is_self_contained(page):
    assert not page.find_elements("css selector", "script, link, [src], a:not([href^='#'])")


def test_junit_never_counts_a_known_gap_as_a_pass(out):
    root = ElementTree.parse(out / "junit.xml").getroot()
    totals = [root.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert totals == ["9", "1", "1", "2"]
    assert "known gap" in root[0].find("*[@name='socket.a']/skipped").get("message")
    assert "the decoy changed" in root[1].find("*[@name='git.a']/failure").text


def test_markdown_has_the_counts_and_what_did_not_pass(out):
    text = (out / "summary.md").read_text()
    assert "| git | 2/2 | 1/3 (1 fail, 1 skip) |" in text
    assert "| git.a | ✓ pass | ✗ fail | The claim of git.a. |" in text
    assert "git.b" not in text


def test_hostile_text_stays_text_in_the_page(browser, hostile_out):
    browser.get((hostile_out / "index.html").as_uri())
    browser.find_element("css selector", "summary").click()
    assert not browser.find_elements("css selector", "img")
    for selector in ("#cases thead th + th", "tr.case code", "dd", "#runs td"):
        assert HOSTILE in shown(browser, selector)[0]


def test_hostile_text_stays_text_in_markdown_and_xml(hostile_out):
    tokens = MarkdownIt().enable("table").parse((hostile_out / "summary.md").read_text())
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text"}
    assert [token.type for token in tokens].count("td_open") == 2 * 2 + 3
    assert any(child.content.startswith(HOSTILE) for child in inline)

    case = ElementTree.parse(hostile_out / "junit.xml").find("testsuite/testcase")
    assert case.get("name") == HOSTILE + r"\x00\x1b\n\ud800\uffff"


def test_a_report_of_another_policy_never_passes_for_the_default(tmp_path):
    document = report({"git.a": "fail"})
    document["subject"]["policy"] = {"hash": "1", "grants": ["--git"]}
    document["results"][0]["default_status"] = "pass"
    text = (matrix(tmp_path, document) / "junit.xml").read_text()
    assert "own policy" in text
    assert "Under the default policy: pass" in text


def test_a_peers_own_promises_are_counted_and_marked(browser, tmp_path):
    cases = {"write.outside.append": "pass", "write.outside.mkdir": "fail", "git.live.top": "fail"}
    out = matrix(tmp_path, report(cases), report(cases, name="srt"))
    browser.get((out / "index.html").as_uri())
    assert shown(browser, "#promised td") == ["not labelled", "1/2 ✗ 1 fail"]
    marked = [text for text in shown(browser, "summary") if "promised" in text]
    assert marked == ["✓ pass promised", "✗ fail promised"]
    assert "| own promises | – | 1/2 (1 fail) |" in (out / "summary.md").read_text()


def test_wine_is_never_shown_as_a_windows_sku(tmp_path):
    out = matrix(tmp_path, report(OURS, os="windows", sku="Windows 10 Pro", wine=True))
    for name in ("index.html", "summary.md", "junit.xml"):
        assert "Wine (not Windows)" in (out / name).read_text()
        assert "Windows 10" not in (out / name).read_text()


def test_reports_of_one_kind_get_different_names_however_they_were_saved(tmp_path):
    text = json.dumps(report(OURS), indent=1).replace("\n", "\r\n")
    out = matrix(tmp_path, report(OURS), codecs.BOM_UTF8 + text.encode())
    first, second = ElementTree.parse(out / "junit.xml").getroot()
    assert first.get("name") != second.get("name")
    assert first.get("tests") == second.get("tests") == "4"


def test_markdown_stays_within_githubs_limit(tmp_path):
    many = report({f"git.{'x' * 80}{n}": "fail" for n in range(10_000)})
    text = markdown.render(table.lay_out([reports.load(save(tmp_path / "many.json", many))]))
    assert len(text.encode()) < 1 << 20
    assert re.search(r"\d+ more are in index.html", text)


@pytest.mark.parametrize("cause", broken_reports())
def test_what_is_not_a_whole_report_is_refused_before_anything_is_written(tmp_path, cause):
    good = save(tmp_path / "good.txt", report(OURS))
    broken = save(tmp_path / "new.json", broken_reports()[cause])
    result = dev("matrix", "--out", tmp_path / "out", good, broken)
    assert result.returncode == 2
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_success_that_no_witness_confirmed_is_among_the_evidence(tmp_path):
    document = report({"git.a": "pass", "git.b": "pass", "git.c": "pass"})
    document["results"][0]["unconfirmed"] = True
    document["results"][1]["unconfirmed"] = False
    page = (matrix(tmp_path, document) / "index.html").read_text(encoding="utf-8")
    assert page.count("no witness saw the effect") == 1
