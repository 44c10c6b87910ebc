"""The runner must be able to fail."""

import pytest

from tests.support.sqllogic import Script
from tools.dev import hosts


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("query I\nSELECT 1\n----\n2", "wanted"),
        ("query I\nSELECT 9007199254740993\n----\n9007199254740992", "wanted"),
        ("query I\nFROM range(2)\n----\n0", "wanted"),
        ("query I\nSELECT ''\n----\nNULL", "wanted"),
        ("query I nosort same\nSELECT 1\n\nquery I nosort same\nSELECT 2", "t:4: wanted"),
        ("query I\nSELECT 1, 2\n----\n1\n2", "wanted 1 columns"),
        ("statement ok\nFROM absent", "absent"),
        ("statement error\nSELECT 1", "got none"),
        ("statement error\nFROM absent\n----\nother words", "wanted the error"),
        ("loop i 0 3\n\nquery I\nSELECT ${i} < 2\n----\ntrue\n\nendloop", "t:3: wanted"),
        ("concurrentloop i 0 2\n\nquery I\nSELECT ${i}\n----\n0\n\nendloop", "t:3: wanted"),
        ("statement ok a\nCREATE TEMP TABLE t (i INT)\n\nstatement ok b\nFROM t", "t:4:"),
        ("statment ok\nSELECT 1", "unknown directive"),
    ],
)
def test_a_wrong_script_fails(text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        Script("t", text, hosts.connect_plain()).run({})
