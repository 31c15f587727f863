import json
import logging
import re
import subprocess
import sys
from datetime import datetime

from tickwright.logs import configure_logs
from tickwright.process.streams import MAX_WAITING_LINES

HOSTILE = "hi\n2030-01-01T00:00:00.000Z ERROR   forged\r\x1b[2J\x9b\x7f\u2028\u202e"
ENTRY = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z (INFO|ERROR) ")
log = logging.getLogger("tickwright.game")


def log_hostile_text():
    log.info("Zoë said: %s", HOSTILE)
    try:
        raise ValueError(HOSTILE)
    except ValueError:
        log.exception("It failed.")


def test_text_cannot_forge_an_entry_or_drive_the_terminal(capsys):
    configure_logs()
    log_hostile_text()
    lines = capsys.readouterr().err.splitlines()
    assert all(line.isprintable() for line in lines)
    assert [bool(ENTRY.match(line)) for line in lines] == [True, True] + [False] * (len(lines) - 2)
    assert "Zoë said: hi\\n2030" in lines[0]


def test_json_is_one_plain_line_for_each_entry_and_keeps_the_text(capsys):
    configure_logs(as_json=True)
    log_hostile_text()
    lines = capsys.readouterr().err.splitlines()
    said, failed = map(json.loads, lines)
    assert all(line.isprintable() for line in lines)
    assert (said["level"], said["logger"], said["message"]) == ("info", "tickwright.game", f"Zoë said: {HOSTILE}")
    assert datetime.fromisoformat(said["time"]).tzinfo
    assert "ValueError" in failed["traceback"]


def test_debugging_leaves_out_the_libraries_which_would_quote_secrets(capsys):
    configure_logs("debug")
    log.debug("ours")
    logging.getLogger("websockets.client").debug("> BINARY password")
    assert [line.split()[-1] for line in capsys.readouterr().err.splitlines()] == ["ours"]


FLOOD = """
import logging, sys
from tickwright.logs import configure_logs, logs_that_never_block
configure_logs()
with logs_that_never_block():
    for number in range(10_000):
        logging.getLogger("tickwright").info("entry %d", number)
    print("not blocked", flush=True)
    while sys.stdin.readline():
        logging.getLogger("tickwright").info("later")
"""


def flood():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", FLOOD], text=True, **pipes)
    assert process.stdout.readline() == "not blocked\n"
    return process


def test_a_log_that_nobody_reads_holds_up_neither_the_work_nor_the_exit():
    with flood() as process:
        process.stdin.close()
        assert process.wait(60) == 0


def test_dropped_entries_are_counted_once_the_log_is_read_again():
    with flood() as process:
        kept = [process.stderr.readline() for _ in range(MAX_WAITING_LINES)]
        print(file=process.stdin, flush=True)
        while not kept[-1].endswith("later\n"):
            kept.append(process.stderr.readline())
    dropped = sum(int(count) for count in re.findall(r"Dropped (\d+) entries", "".join(kept)))
    assert dropped > 0
    assert dropped + sum(" entry " in line for line in kept) == 10_000
