"""The matrix as JUnit XML: one test suite for each report."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sbxci.reports import Result
from sbxci.table import NAMES, Column, Table

# JUnit has no expected failure, and a known gap is never a pass.
ELEMENTS = {"fail": "failure", "error": "error", "known_gap": "skipped", "skip": "skipped"}
COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def add_case(suite: Element, column: Column, result: Result) -> None:
    classname, time = f"{column.name}: {result.family}", f"{result.seconds:.3f}"
    case = SubElement(suite, "testcase", name=result.id, classname=classname, time=time)
    if result.status != "pass":
        message = f"{NAMES[result.status]}: {result.reason or result.claim}"
        evidence = [f"{name}: {text}" for name, text in result.evidence.items()]
        outcome = SubElement(case, ELEMENTS[result.status], message=message)
        outcome.text = "\n".join([result.claim, *evidence])


def render(table: Table) -> str:
    root = Element("testsuites", name="sbx verify")
    for column in table.columns:
        suite = SubElement(root, "testsuite", name=column.name)
        for result in column.report.results.values():
            add_case(suite, column, result)
    for element in [root, *root]:
        for attribute, tag in COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"
