"""A real Dask cluster of two worker processes, on loopback."""

import socket
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

from tests.helpers import PROJECT, refusal, row, run, write
from tests.run.season import die_on_dive2, die_once_on_dive2, write_season
from viame_score import Settings, score
from viame_score.inputs.pairing import pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.run import workers
from viame_score.run.batches import BatchInput
from viame_score.run.workers import Workers


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, env={"PYTHONPATH": str(PROJECT)}, **options
        ) as local,
    ):
        yield local.scheduler_address


def loads():
    folders = (Path(name).absolute() for name in write_season(4))
    return [
        BatchInput([one], 0) for one in pair_inputs(*folders, Rules.load(Settings()))[0].sequences
    ]


def test_the_same_results_as_in_one_process(address, monkeypatch):
    monkeypatch.setattr("viame_score.run.batches.BATCH_BYTES", 20_000)
    words = ["all", *write_season(), "--per-class", "--json"]
    done = run(*words, "--scheduler", address)
    assert (done.exit_code, done.stdout) == (0, run(*words).stdout)


def test_a_bad_file_is_named(address):
    write_season()
    write("c/dive4.csv", [row(), "2,,1\n"])
    assert "dive4.csv, line 2" in refusal(score, "c", "t", "mot", scheduler=address)


def test_a_dead_workers_batch_is_run_again(address):
    names = list(Workers(None, address).run(die_once_on_dive2, loads()))
    assert names == ["dive0", "dive1", "dive2", "dive3"]
    assert Path("c/dive2.died").exists()


def test_a_sequence_that_kills_every_worker_is_named(address):
    assert "dive2.csv" in refusal(list, Workers(None, address).run(die_on_dive2, loads()[2:3]))


def test_an_address_without_a_scheduler(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot be reached" in refusal(score, *write_season(1), "mot", scheduler=address)
