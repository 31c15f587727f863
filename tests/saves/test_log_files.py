"""A crashed save opens with its own log, and no other file does."""

import random
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from tests.saves.recording import PUSH, Recording, files_in, reopened, run_sql
from tests.support.walkers import Walkers
from tickwright.replay import Replay
from tickwright_proto.errors import SaveError

PAGE_BYTES = 4096


@pytest.fixture
def path(tmp_path):
    (tmp_path / "saves").mkdir()
    return tmp_path / "saves" / "game.save"


@pytest.fixture(params=["marked", "as version 0.1 wrote it"])
def is_marked(request, monkeypatch):
    if request.param != "marked":
        always = property(lambda _: True, lambda *_: None)
        monkeypatch.setattr("tickwright_server.saves.database.Database._is_marked", always, raising=False)
    return request.param == "marked"


def beside(path, suffix):
    return path.with_name(path.name + suffix)


def by_backup(path, copy):
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)


def of_another_game(copy, end):
    other = Recording(copy).play_at_random(40, seed=5)
    other.save.fold()
    getattr(other.save, end)()


COPIES = {
    ".backup": by_backup,
    "VACUUM INTO": lambda path, copy: run_sql(path, "VACUUM INTO ?", str(copy)),
    "of the main file alone": shutil.copyfile,
    "of the stopped save": lambda path, copy: shutil.copyfile(copy.with_name("stopped.save"), copy),
    "another game": lambda _, copy: of_another_game(copy, "close"),
    "another game that crashed": lambda _, copy: of_another_game(copy, "abandon"),
    "an empty file": lambda _, copy: copy.touch(),
}


def assert_refused_untouched(path, log):
    before = files_in(path.parent)
    for use in (reopened, lambda path: Replay(path, Walkers())):
        with pytest.raises(SaveError, match=f"game.save{log} is left from another"):
            use(path)
        assert files_in(path.parent) == before


@pytest.mark.slow
@pytest.mark.parametrize("kind", COPIES)
@pytest.mark.parametrize("has_index", [True, False])
def test_a_copy_over_a_crashed_save_is_refused_until_the_log_is_moved(path, tmp_path, kind, has_index, is_marked):
    Recording(path).play_at_random(30).save.close()
    shutil.copyfile(path, tmp_path / "stopped.save")
    game, copy = Recording(path).play_at_random(30), tmp_path / "copy.save"
    COPIES[kind](path, copy)
    game.play_at_random(300).save.fold()
    game.play(5, [PUSH])
    game.save.abandon()
    shutil.copyfile(copy, path)
    if not has_index:
        beside(path, "-shm").unlink()
    assert_refused_untouched(path, "-wal")
    beside(path, "-wal").unlink()
    if kind != "an empty file":
        assert reopened(path).state.tick < game.tick


def test_so_is_a_backup_of_the_last_moment_and_a_second_restore_of_one_backup(path, tmp_path):
    game = Recording(path).play_at_random(5)
    by_backup(path, tmp_path / "copy.save")
    for _ in range(2):
        game.play(1)
        game.save.abandon()
        shutil.copyfile(tmp_path / "copy.save", path)
        assert_refused_untouched(path, "-wal")
        beside(path, "-wal").unlink()
        game = Recording(path)
    game.save.close()


def pages_in_log(path):
    """The latest version of each."""
    log = beside(path, "-wal").read_bytes()
    frames = (log[start : start + 24 + PAGE_BYTES] for start in range(32, len(log), 24 + PAGE_BYTES))
    return {int.from_bytes(frame[:4]): frame[24:] for frame in frames if frame[8:16] == log[16:24]}


def test_a_crash_at_any_point_of_a_fold_resumes(path, is_marked):
    for seed in range(25):
        chooser = random.Random(seed)
        game = Recording(path, max_bytes=2**16).play_at_random(chooser.randrange(40), seed, snapshot_every=7)
        game.save.fold()
        game.play_at_random(chooser.choice([1, 2, 30]), seed, snapshot_every=9).save.abandon()
        pages = sorted(pages_in_log(path).items())
        # A kill leaves the first few pages written, and a power cut any of them.
        count = chooser.randint(0, len(pages))
        with path.open("r+b") as file:
            for number, page in pages[:count] if seed % 2 else chooser.sample(pages, count):
                if number == 1:
                    file.truncate(max(file.seek(0, 2), int.from_bytes(page[28:32]) * PAGE_BYTES))
                file.seek((number - 1) * PAGE_BYTES)
                file.write(page)
        assert reopened(path).hash() == game.simulation.hash(), seed


def leave_journal(path, first_page):
    """As SQLite leaves it when it is killed while changing the first page."""
    header = bytes.fromhex("d9d505f920a163d7") + struct.pack(">2I", 1, 0) + first_page[28:32]
    header += struct.pack(">2I", 512, PAGE_BYTES)
    checksum = sum(first_page[PAGE_BYTES - 200 : 0 : -200])
    beside(path, "-journal").write_bytes(header.ljust(512, b"\0") + (1).to_bytes(4) + first_page + checksum.to_bytes(4))


@pytest.mark.parametrize("is_switched", [False, True])
def test_a_crash_while_the_file_changes_its_mode_resumes(path, is_switched):
    game = Recording(path).play_at_random(30)
    game.save.close()
    first_page = path.read_bytes()[:PAGE_BYTES]
    if is_switched:
        run_sql(path, "PRAGMA journal_mode = WAL")
    leave_journal(path, first_page)
    assert reopened(path).hash() == game.simulation.hash()


def test_the_rollback_journal_of_another_file_is_refused(path):
    reopened(path)
    first_page = path.read_bytes()[:PAGE_BYTES]
    Recording(path).play_at_random(100).save.close()
    leave_journal(path, first_page)
    assert_refused_untouched(path, "-journal")
