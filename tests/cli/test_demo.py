import re
import subprocess

import pytest

from tools.dev.workspace import ROOT


def demo(folder, *arguments):
    command = [ROOT / "dev", "demo", "--lake", "lake", *arguments]
    return subprocess.check_output(command, cwd=folder, text=True)


def go_on(folder, output):
    """Types the first command that the demo suggests, which restores the deleted rows."""
    command = output.split("==> Go on from here")[1].splitlines()[1]
    subprocess.run(command, shell=True, cwd=folder, check=True)


@pytest.mark.slow
def test_flights(lochan, tmp_path):
    output = demo(tmp_path)
    assert re.search(r"Frontier Airlines Inc\. +\| +685 \| +20\.2\n", output)
    assert re.search(r" 0 \| +336776\n", output)
    go_on(tmp_path, output)
    assert lochan.rows(
        "SELECT count(*), count(dep_time), count_if(carrier = 'US') "
        "FROM flights JOIN airlines USING (carrier)"
    ) == [(336_776, 328_521, 0)]


def test_the_users_own_file(lochan, tmp_path):
    file = lochan.write("Q1 sales (it's final).csv", "n;price\n" + "1;2,5\n" * 50)
    output = demo(tmp_path, file)
    assert re.search(r" 0 \| +45\n", output)
    go_on(tmp_path, output)
    assert lochan.rows("SELECT sum(price) FROM my_q1_sales_it_s_final") == [(45 * 2.5,)]
