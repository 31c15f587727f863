import json
import re
import subprocess
import sys

import pytest

from tests.support.processes import COMPILE_PATIENCE_S, ROOT, Processes


def test_the_file_logger_writes_every_record(tmp_path):
    log = tmp_path / "records.jsonl"
    subprocess.run([sys.executable, ROOT / "examples/file_logger.py", log, "1"], check=True, timeout=COMPILE_PATIENCE_S)
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert [record["tickID"] for record in records] == list(range(len(records)))
    assert records[0]["tickData"]["tickDuration"] > 0


@pytest.mark.slow
def test_the_overlay_shows_a_modded_servers_figures(tmp_path):
    with Processes(tmp_path) as processes:
        mod = ROOT / "examples/mods/cellars"
        command = [sys.executable, ROOT / "examples/overlay.py", processes.serve("--mod", mod).url, mod]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as overlay:
            try:
                assert re.match(r" *[1-9]\d* ticks/s +\d+\.\d\d ms a tick", overlay.stdout.readline())
            finally:
                overlay.kill()
