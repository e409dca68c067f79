"""Fail if pytest's JUnit report holds a skipped test. Expected failures are not skips."""

import sys
from xml.etree import ElementTree

skips = [
    f"  {case.get('classname')}::{case.get('name')}: {skip.get('message')}"
    for case in ElementTree.parse(sys.argv[1]).iter("testcase")
    for skip in case.iter("skipped")
    if skip.get("type") != "pytest.xfail"
]
if skips:
    sys.exit("\n".join(["These tests were skipped, and here every test must run:", *skips]))
