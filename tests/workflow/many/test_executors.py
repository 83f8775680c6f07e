import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from functools import partial

import pytest
from support import RAMP, die_once, hide_module, save_ramp

import shaderfit as sf
from harness.programs import module
from shaderfit import cli
from shaderfit.workflow.many import executors

posix = pytest.mark.skipif(os.name != "posix", reason="kills a process with SIGKILL")


def slopes(outcomes):
    return [round(outcome.params["slope"], 1) for outcome in outcomes]


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_any_executor_gives_the_same_fits_and_stays_open(ramp, photos, tmp_path, pool):
    alone = sf.fit_many(ramp, photos, tmp_path / "alone")
    with pool(2) as executor:
        outcomes = sf.fit_many(ramp, photos, tmp_path / "out", executor=executor)
        assert executor.submit(abs, -1).result() == 1
    assert slopes(outcomes) == [0.3, 0.6, 0.9]
    assert [outcome.params for outcome in outcomes] == [outcome.params for outcome in alone]


@posix
def test_a_killed_process_loses_only_its_own_image(ramp, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    outcomes = sf.fit_many(
        ramp, photos, tmp_path / "out", jobs=2, callback=partial(die_once, tmp_path / "died")
    )
    assert sorted(outcome.status for outcome in outcomes) == ["error", "exact", "exact"]
    assert any("its worker process died" in (outcome.error or "") for outcome in outcomes)
    assert not list(tmp_path.glob("shaderfit-*"))
    assert slopes(sf.fit_many(ramp, photos, tmp_path / "out")) == [0.3, 0.6, 0.9]


@posix
def test_a_killed_run_leaves_no_workers_and_resumes(tmp_path):
    (tmp_path / "ramp.frag").write_text(RAMP)
    for index in range(12):
        save_ramp(tmp_path / f"photos/{index}.png", 0.3 + index / 20)
    words = ["-m", "shaderfit", "fit", "photos", "--shader", "ramp.frag", "--out", "out", "--jobs", "2"]
    with subprocess.Popen([sys.executable, *words], cwd=tmp_path, stdout=subprocess.PIPE) as run:
        while run.poll() is None and len(list(tmp_path.glob("out/*/fit.json"))) < 2:
            time.sleep(0.005)
        run.kill()
        # The pipe closes only when every worker, which shares it, has ended too.
        assert run.communicate(timeout=120)[0] == b""
    outcomes = sf.fit_many(tmp_path / "ramp.frag", tmp_path / "photos", tmp_path / "out")
    assert 0 < sum(outcome.reused for outcome in outcomes) < 12
    assert [outcome.params["slope"] for outcome in outcomes] == pytest.approx(
        [0.3 + index / 20 for index in range(12)], abs=0.01
    )


@posix
def test_dask_survives_a_killed_worker(ramp, photos, tmp_path, capsys):
    distributed = module("distributed")
    (tmp_path / "ramp.frag").write_text(RAMP)
    settings = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(local_directory=str(tmp_path), **settings) as cluster:
        with distributed.Client(cluster) as client:
            killer = partial(die_once, tmp_path / "died")
            outcomes = sf.fit_many(ramp, photos, tmp_path / "out", executor=client, callback=killer)
        assert (tmp_path / "died").exists()
        assert slopes(outcomes) == [0.3, 0.6, 0.9]

        (photos / "wall2.png").write_text("not a picture")
        words = ["fit", photos, "--shader", tmp_path / "ramp.frag", "--out", tmp_path / "again", "--json"]
        assert cli.main([*map(str, words), "--scheduler", cluster.scheduler_address]) == 1
    assert [row["status"] for row in json.loads(capsys.readouterr().out)] == ["exact", "error", "exact"]


def test_an_image_that_kills_its_dask_worker_fails_alone(ramp, photos, tmp_path):
    distributed = module("distributed")

    class Blaming(executors.Here):
        """As Dask's scheduler does, fails every call that was waiting on the worker when it died."""

        def __init__(self):
            self.waiting = []

        def submit(self, fn, task, maps):
            if len(self.waiting) >= 3 and "wall1." not in maps["color"].name:
                return super().submit(fn, task, maps)
            self.waiting.append(Future())
            for future in self.waiting if len(self.waiting) >= 3 else ():
                if not future.done():
                    future.set_exception(distributed.KilledWorker("fit", None, 3))
            return self.waiting[-1]

    outcomes = sf.fit_many(ramp, [photos / f"wall{n}.png" for n in (2, 10, 1)], tmp_path, executor=Blaming())
    assert [outcome.status for outcome in outcomes] == ["exact", "exact", "error"]
    assert "it killed each worker that tried it" in outcomes[2].error


def test_a_cluster_with_no_workers_is_waited_for_and_its_end_is_reported(photos, tmp_path):
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with module("distributed").LocalCluster(local_directory=str(tmp_path), **settings) as cluster:
        address = cluster.scheduler_address
        words = ["-m", "shaderfit", "fit", photos, "--shader", "box", "--out", "out", "--scheduler", address]
        run = subprocess.Popen([sys.executable, *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        while run.poll() is None and len(cluster.scheduler.tasks) < 3:
            time.sleep(0.01)
    waiting, *errors = run.communicate(timeout=300)[1].splitlines()
    assert (run.returncode, waiting) == (1, f"waiting for a worker to join {address}")
    assert [error.partition(": ")[2] for error in errors] == [
        "its fit was cancelled: the executor or the scheduler stopped"
    ] * 3


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    module("distributed")
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with (
            pytest.raises(sf.ShaderfitError, match=f"cannot reach a Dask scheduler at {address}"),
            executors.dask_client(address),
        ):
            pass


def test_without_dask_its_extra_is_named(monkeypatch):
    hide_module(monkeypatch, "distributed")
    with pytest.raises(sf.ShaderfitError, match="from the 'dask' extra"), executors.dask_client("unused"):
        pass


def test_no_wait_for_a_worker_is_endless(ramp, photos, tmp_path, monkeypatch):
    """On Windows, such a wait is deaf to Ctrl-C."""
    timeouts = []

    def watched(futures, timeout, when):
        timeouts.append(timeout)
        return wait(futures, timeout, when)

    monkeypatch.setattr("shaderfit.workflow.many.run.wait", watched)
    with ThreadPoolExecutor(1) as executor:
        sf.fit_many(ramp, photos, tmp_path / "out", executor=executor)
    assert 0 < max(timeouts) <= 1
