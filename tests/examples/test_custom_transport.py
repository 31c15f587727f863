import subprocess
import sys

from tests.support.processes import ROOT


def test_a_client_plays_through_it_and_both_ends_count_the_same():
    example = ROOT / "examples" / "custom_transport.py"
    result = subprocess.run([sys.executable, example], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    ticks, sent, received, framing = (int(line.split()[-1]) for line in result.stdout.splitlines())
    assert ticks >= 30
    assert sent == received > framing > 0
