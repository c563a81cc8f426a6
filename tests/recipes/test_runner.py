"""The runner, on plans of small shell commands. Each notes in a file that it has run."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from runner.job import Job
from runner.launchers import Machine
from runner.plan import Stage
from runner.store import Store

LIBRARY = Path(__file__).resolve().parents[2] / "recipes" / "lib"


class Recipe:
    def __init__(self, folder):
        self.data, self.work, self.notes = (
            folder / name for name in ("my data", "my work", "notes")
        )
        self.data.mkdir()
        (self.data / "a.txt").write_text("one\ntwo\n")
        self.notes.touch()
        self.plan = {"data": ["folder", "data", self.data]}

    def stage(self, name, script, *arguments, kind="stage", note=None, links=()):
        noted = f'echo {note or name} >>"$NOTES"; {script}'
        self.plan[name] = [kind, name, *links, "bash", "-c", noted, "-", *arguments]

    def publish(self, name):
        self.plan[f"publish {name}"] = ["publish", f"outputs/{name}", f"@{name}"]

    def start(self, *options):
        plan = self.notes.with_name(f"plan {time.time_ns()}")
        words = [word for record in self.plan.values() for word in (len(record), *record)]
        plan.write_text("".join(f"{word}\0" for word in words))
        with plan.open() as stream:
            return subprocess.Popen(
                [sys.executable, "-m", "runner", "--paper", "toy", "--work", self.work, *options],
                stdin=stream,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                env=os.environ | {"PYTHONPATH": str(LIBRARY), "NOTES": str(self.notes)},
                start_new_session=True,
                # A shell ignores Ctrl-C for tests that it runs in the background.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def run(self, *options, fails=False):
        return finish(self.start(*options), fails)

    def ran(self):
        """The stages that have started since the last call."""
        names = self.notes.read_text().split()
        self.notes.write_text("")
        return sorted(names)

    def wait_for(self, name):
        for _ in range(1200):
            if name in self.notes.read_text().split():
                return
            time.sleep(0.1)
        pytest.fail(f"{name} did not start")

    def output(self, name):
        return (self.work / "outputs" / name).read_text()


def finish(process, fails=False):
    printed = process.communicate(timeout=600)[0]
    assert bool(process.returncode) == fails, printed
    assert "Traceback" not in printed
    return printed


@pytest.fixture
def recipe(tmp_path):
    recipe = Recipe(tmp_path)
    recipe.stage("upper", "tr a-z A-Z", links=["stdin=@data/a.txt"])
    recipe.stage("last", 'tail -n "$1" "$2" >"$3"', "1", "@upper", "@out", kind="job")
    recipe.stage("unwanted", "true")
    recipe.publish("last")
    return recipe


# Stands for training: it leaves part of its result, and then waits for a file.
SLOW = 'echo part >>"$2"; echo halfway >>"$NOTES"; until [[ -e $NOTES.go ]]; do sleep 0.1; done'


def test_only_what_a_change_reaches_runs_again(recipe):
    recipe.run()
    assert (recipe.ran(), recipe.output("last")) == (["last", "upper"], "TWO\n")

    (recipe.data / "a.txt").touch()
    recipe.run()
    assert recipe.ran() == []

    recipe.plan["last"][-3] = "2"
    recipe.run()
    assert (recipe.ran(), recipe.output("last")) == (["last"], "ONE\nTWO\n")

    (recipe.data / "a.txt").write_text("One\ntwo\n")  # The same size, and the same in capitals.
    recipe.run()
    assert recipe.ran() == ["upper"]

    (recipe.data / "a.txt").write_text("six\ntwo\n")
    recipe.run()
    assert (recipe.ran(), recipe.output("last")) == (["last", "upper"], "SIX\nTWO\n")
    kept = {path.read_text() for path in recipe.work.glob("runs/*/outputs/last")}
    assert kept == {"TWO\n", "ONE\nTWO\n", "SIX\nTWO\n"}


def test_a_dry_run_lists_what_is_left_and_writes_nothing(recipe):
    assert "upper: " in recipe.run("--dry-run")
    assert not recipe.work.exists()
    recipe.run()
    recipe.plan["last"][-3] = "2"
    printed = recipe.run("--dry-run")
    assert "last: " in printed and "upper: " not in printed and "unwanted" not in printed
    assert recipe.ran() == ["last", "upper"]


def test_the_same_work_is_done_once_whatever_its_name_or_place(recipe):
    recipe.stage("twin", "tr a-z A-Z", links=["stdin=@data/a.txt"], note="upper")
    recipe.publish("twin")
    recipe.run()
    assert (recipe.ran(), recipe.output("twin")) == (["last", "upper"], "ONE\nTWO\n")

    recipe.work = recipe.work.rename(recipe.work.with_name("moved"))
    recipe.plan["data"][-1] = shutil.copytree(recipe.data, recipe.data.with_name("copied"))
    recipe.run()
    assert recipe.ran() == []
    assert (recipe.work / "stages" / "toy" / "twin" / "out").read_text() == "ONE\nTWO\n"


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes_within_its_stage(recipe, blow):
    recipe.stage("last", SLOW, "@upper", "@out")
    process = recipe.start()
    recipe.wait_for("halfway")
    (os.kill if blow == signal.SIGTERM else os.killpg)(process.pid, blow)
    finish(process, fails=True)
    assert not (recipe.work / "outputs" / "last").exists()

    recipe.ran()
    recipe.notes.with_suffix(".go").touch()
    recipe.run()
    assert (recipe.ran(), recipe.output("last")) == (["halfway", "last"], "part\npart\n")


def test_two_runs_in_one_folder_share_the_work(recipe):
    recipe.stage("last", SLOW, "@upper", "@out")
    first = recipe.start()
    recipe.wait_for("halfway")
    recipe.stage("other", 'cat "$1"', "@upper")
    recipe.publish("other")
    second = recipe.start()
    recipe.wait_for("other")
    recipe.notes.with_suffix(".go").touch()
    finish(first), finish(second)
    assert recipe.ran() == ["halfway", "last", "other", "upper"]
    assert recipe.output("last") == "part\n"


def test_a_result_that_was_changed_is_set_aside_and_made_again(recipe):
    recipe.run()
    folder = recipe.work / "stages" / "toy" / "upper"
    (folder / "out").write_text("ONE\n")
    recipe.ran()
    recipe.run()
    assert (recipe.ran(), (folder / "out").read_text()) == (["upper"], "ONE\nTWO\n")
    assert [path.read_text() for path in folder.glob("out.changed-*")] == ["ONE\n"]


def test_a_failure_stops_only_what_depends_on_it(recipe):
    recipe.stage("upper", "echo half; echo 'no luck' >&2; exit 1")
    recipe.publish("unwanted")
    printed = recipe.run(fails=True)
    assert "FAILED upper" in printed and "no luck" in printed
    assert recipe.ran() == ["unwanted", "upper"]
    assert [path.name for path in (recipe.work / "outputs").iterdir()] == ["unwanted"]
    [record] = recipe.work.glob("runs/*/run.json")
    assert not json.loads(record.read_text())["finished"]


def test_nothing_starts_before_the_checks_have_passed(recipe):
    recipe.stage("sound", "exit 1", kind="check")
    recipe.publish("sound")
    recipe.run(fails=True)
    assert recipe.ran() == ["sound"]


def test_all_missing_inputs_are_named_at_once(recipe):
    recipe.stage("last", "true", "@upper", "@data/b.txt", "@data/c.txt")
    recipe.stage("unwanted", "true", "@data/d.txt")
    printed = recipe.run(fails=True)
    assert "b.txt" in printed and "c.txt" in printed and "d.txt" not in printed
    assert recipe.ran() == []


@pytest.mark.parametrize("cluster", ["local", pytest.param("slurm", marks=pytest.mark.peer)])
def test_long_stages_go_to_the_cluster(recipe, cluster):
    if cluster == "slurm" and not shutil.which("sbatch"):
        pytest.skip("needs Slurm")
    where = 'echo "${SLURM_JOB_ID:-}${SUBMITIT_LOCAL_JOB_ID:-}"'
    recipe.stage("upper", where)
    recipe.stage("last", f'cat "$1"; {where}', "@upper", kind="job")
    recipe.stage("broken", "echo 'no luck' >&2; exit 1", kind="job")
    recipe.publish("broken")
    printed = recipe.run("--cluster", cluster, "--submit", "cpus_per_task=1", fails=True)
    assert "no luck" in printed
    here, there = recipe.output("last").splitlines()
    assert not here and there.isdigit()


@pytest.mark.peer
@pytest.mark.skipif(not shutil.which("sbatch"), reason="needs Slurm")
def test_a_job_at_its_time_limit_is_queued_again_and_resumes(recipe):
    first_time_too_slow = 'echo part >>"$1"; [[ $(wc -l <"$1") == 2 ]] || sleep 600'
    recipe.stage("last", first_time_too_slow, "@out", kind="job")
    options = ("cpus_per_task=1", "timeout_min=1", "slurm_signal_delay_s=20")
    recipe.run("--cluster", "slurm", *(f"--submit={option}" for option in options))
    assert (recipe.ran(), recipe.output("last")) == (["last", "last"], "part\npart\n")


def test_a_stored_work_folder_is_still_recognised(recipe):
    shutil.copytree(Path(__file__).with_name("format-1"), recipe.work / "store")
    recipe.run()
    assert (recipe.ran(), recipe.output("last")) == ([], "TWO\n")


def test_neural_stages_get_gpus_of_their_own(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 5)
    monkeypatch.setattr(os, "environ", {"CUDA_VISIBLE_DEVICES": "1,2,4,6,7"})
    machine = Machine(jobs=1, gpus=2, is_neural=True)
    neural, plain = (Job(Stage("", kind, {}, []), {}, None, None) for kind in ("gpu_job", "job"))
    assert machine.groups == ["1,2", "4,6"]
    assert machine.has_room(neural, [neural, plain]) and machine.has_room(plain, [neural, neural])
    assert not machine.has_room(neural, [neural, neural]) and not machine.has_room(plain, [plain])


def test_turning_copy_examples_off_keeps_a_training_from_before_they_existed(tmp_path):
    def folder(*flags):
        command = ["morphmt", "train", "bin", *flags, "--arch", "cgru_small"]
        return Store(tmp_path).folder(Stage("model", "gpu_job", {}, command), {})

    assert folder() == folder("--copy-examples", "off") != folder("--copy-examples", "on")


@pytest.mark.parametrize("name", ["translate", "smt tune"])
def test_a_raw_stage_keeps_the_folder_that_it_had_before_documents(tmp_path, monkeypatch, name):
    def folder(*flags):
        command = ["morphmt", *name.split(), "model", *flags]
        return Store(tmp_path).folder(Stage("output", "job", {}, command), {})

    raw, documents = folder("--raw"), folder()
    monkeypatch.setattr("runner.store._without_old_default", lambda command: command)
    assert raw == folder() != documents
