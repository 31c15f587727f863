"""Readers get mutated input from fixed seeds. They may succeed or raise their own error, and nothing else."""

import contextlib
import random
import struct

import pytest
import xxhash

from tests.saves.recording import Recording, files_in, run_sql
from tests.support.walkers import Walkers
from tickwright.replay import Replay
from tickwright_proto.errors import SaveError, SnapshotError
from tickwright_simulation.state.snapshot import decode_snapshot, encode_snapshot

SEEDS = 100
ODD_VALUES = [None, 0, -1, 2**63 - 1, 1.5, "text", b"", b"\xff" * 9]
ODD_BYTES = [b"\0", b"\xff", b"-", b"9" * 19, b"[", b'"', b"\xdd\xff\xff\xff\xff", b"\xcf" + b"\x3f" * 8, b"\xc1"]


def mutate(data, chooser, *, keep_length=False):
    data = bytearray(data)
    for _ in range(chooser.choice([1, 1, 2, 8])):
        at, length = chooser.randrange(len(data) + 1), chooser.choice([1, 4, 64, 4096])
        match chooser.randrange(3 if keep_length else 6):
            case 0:
                data[at : at + 1] = bytes(byte ^ 1 << chooser.randrange(8) for byte in data[at : at + 1])
            case 1:
                data[at : at + length] = chooser.randbytes(len(data[at : at + length]))
            case 2:
                data[at : at + length] = bytes(len(data[at : at + length]))
            case 3:
                data[at : at + chooser.randrange(2)] = chooser.choice(ODD_BYTES)
            case 4:
                del data[at : at + length]
            case 5:
                data[at:at] = data[at : at + length]
    return bytes(data)


def flip_bytes(path, chooser):
    path.write_bytes(mutate(path.read_bytes(), chooser, keep_length=chooser.random() < 0.8))


def flip_bytes_of_the_log(path, chooser):
    flip_bytes(path.with_name(path.name + chooser.choice(["-wal", "-wal", "-shm"])), chooser)


def put_odd_values(path, chooser):
    table = chooser.choice(["game", "journal", "snapshots", "pieces"])
    column = chooser.choice(run_sql(path, f"PRAGMA table_info({table})"))[1]
    (row,) = chooser.choice(run_sql(path, f"SELECT rowid FROM {table}"))
    value = chooser.choice([-1, 0, 2**63 - 1] if column == "id" else ODD_VALUES)
    run_sql(path, f"UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?", value, row)


def change_a_record_and_its_checksum(path, chooser):
    table = chooser.choice(["game", "journal", "journal", "snapshots"])
    row, record, _ = chooser.choice(run_sql(path, f"SELECT * FROM {table} ORDER BY id DESC LIMIT 5"))
    record = mutate(record, chooser)
    run_sql(path, f"REPLACE INTO {table} VALUES (?, ?, ?)", row, record, xxhash.xxh32_intdigest(record, row))


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage", [flip_bytes, flip_bytes_of_the_log, put_odd_values, change_a_record_and_its_checksum]
)
def test_a_mutated_save_is_refused_untouched_or_opens_and_keeps_working(tmp_path, damage, caplog):
    game = Recording(tmp_path / "game.save").play_at_random(28, snapshot_every=10)
    game.save.abandon() if damage is flip_bytes_of_the_log else game.save.close()
    original, opened = files_in(tmp_path), 0
    for seed in range(SEEDS):
        print("seed", seed)
        path = tmp_path / str(seed) / "game.save"
        path.parent.mkdir()
        for name, content in original.items():
            path.with_name(name).write_bytes(content)
        damage(path, random.Random(seed))
        before = files_in(path.parent)
        with contextlib.suppress(SaveError), Replay(path, Walkers(), 10**9) as replay:
            replay.verify()
        assert files_in(path.parent) == before
        caplog.clear()
        try:
            resumed = Recording(path)
        except SaveError:
            assert files_in(path.parent) == before
            continue
        opened += 1
        # A log that ends early is what a power cut leaves, so an earlier state is right too, but no other.
        assert resumed.simulation.hash() in game.hashes or caplog.records or damage is change_a_record_and_its_checksum
        resumed.play(3, snapshot=True)
        resumed.play(3)
        resumed.save.close()
        with Replay(path, Walkers(), 10**9) as replay:
            replay.advance()
            assert replay.simulation.hash() == resumed.simulation.hash()
    assert opened > SEEDS / 4


def test_a_mutated_snapshot_is_refused_or_loads():
    simulation = Walkers()
    simulation.new_world()
    original = encode_snapshot(simulation.snapshot())
    magic, _, header_bytes = struct.unpack_from("<8sQI", original)
    header, tables = original[20 : 20 + header_bytes], original[20 + header_bytes :]
    outcomes = set()
    for seed in range(20 * SEEDS):
        chooser = random.Random(seed)
        if (plain := mutate(original, chooser)) != original:
            with pytest.raises(SnapshotError):
                decode_snapshot(plain)
        # With a checksum to match, as a faulty writer would leave it.
        parts = (mutate(header, chooser), tables) if seed % 3 else (header, mutate(tables, chooser))
        body = b"".join(parts)
        forged = struct.pack("<8sQI", magic, xxhash.xxh3_64_intdigest(body), len(parts[0])) + body
        try:
            simulation.restore(decode_snapshot(forged, 2**20))
            outcomes.add("loaded")
        except SnapshotError:
            outcomes.add("refused")
        except Exception as error:
            raise AssertionError(f"seed {seed}") from error
    assert outcomes == {"loaded", "refused"}
