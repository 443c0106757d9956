"""Runs modules of CPython's test suite, and writes how each test ended to a JSON file."""

import json
import sys
import unittest
from pathlib import Path

from test import support

# These families ignore network namespaces.
NEVER_RUN = ["VSOCK", "QIPCRTR"]


def each_test(suite):
    for member in suite:
        yield from each_test(member) if isinstance(member, unittest.TestSuite) else [member]


def main(report, *modules):
    support.use_resources = []  # so not the network either
    support.verbose = 0
    loaded = unittest.defaultTestLoader.loadTestsFromNames(f"test.{name}" for name in modules)
    tests = [t for t in each_test(loaded) if not any(word in t.id() for word in NEVER_RUN)]
    ends = dict.fromkeys((test.id() for test in tests), ["passed", ""])
    result = unittest.TestResult()
    unittest.TestSuite(tests).run(result)
    others = {"skipped": result.skipped, "failed": result.failures + result.errors}
    for outcome, members in others.items():
        for test, words in members:
            ends[getattr(test, "test_case", test).id()] = [outcome, words]
    Path(report).write_text(json.dumps(ends))


if __name__ == "__main__":
    main(*sys.argv[1:])
