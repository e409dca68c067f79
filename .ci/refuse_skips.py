"""Fail if pytest's JUnit report holds a skipped test. Expected failures are not skips.

The exception is a test that needs the data in ../shared, on a machine without that folder.
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

SHARED = "../shared"


def is_excused(skip: ElementTree.Element) -> bool:
    reason = f"{skip.get('message')} {skip.text}"  # a skipped module's reason is in the text
    return skip.get("type") == "pytest.xfail" or (SHARED in reason and not Path(SHARED).is_dir())


skips = [
    f"  {case.get('classname')}::{case.get('name')}: {skip.get('message')}"
    for case in ElementTree.parse(sys.argv[1]).iter("testcase")
    for skip in case.iter("skipped")
    if not is_excused(skip)
]
if skips:
    sys.exit("\n".join(["These tests were skipped, and here every test must run:", *skips]))
