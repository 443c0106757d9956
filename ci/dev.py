#!/usr/bin/env python3
"""Sets up, builds, tests and packages sbx. The commands are in ci/sbxci."""

# Any Python must be able to read this file, so that an old one gets its sentence.
import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("dev.py needs Python 3.10 or later, and this is " + sys.version.split()[0] + ".")

from sbxci import commands

if __name__ == "__main__":
    sys.exit(commands.main())
