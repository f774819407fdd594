"""Sweeps that are cut short, in one process, on two nodes of Ray and on one of Slurm.

A node is a set of namespaces with its own network, processes, cache and temporary files. Its only
link, if it has one, leads to another node.
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from adapt.cli.commands import dmp_fit

SIMADAPT = (sys.executable, "-m", "adapt.cli")
RAY = (sys.executable, "-m", "ray.scripts.scripts")
HEAD, WORKER = "10.9.0.1", "10.9.0.2"

# Each job signs in with its node. While `hold` exists, every job waits but the worker's first.
GATED = """
import socket, time
from pathlib import Path
from adapt.throwing.ballistics import fly
from adapt.throwing.domains import Landings

class Slow:
    def __init__(self, arm, share):
        self.share, self.throws = share, 0
        node = socket.gethostname()
        waits = node != "worker" or any(Path("started").glob("worker-*"))
        Path("started", f"{node}-{share}").touch()
        while waits and Path("hold").exists():
            time.sleep(0.1)

    def throw(self, motions, heights):
        self.throws += len(motions)
        position, velocity = motions.ball(motions.release_time[:, None])
        return Landings(fly(position[:, 0], self.share * velocity[:, 0], heights))
"""
SHARES = ("0.93", "0.95", "0.97")
SWEEP = (
    *("throw", "-m", "methods=[gauss_newton]", "seeds=1", "budget=2", "size=200", "codec=pca"),
    *("+own_domain._target_=gated.Slow", f"+own_domain.share={','.join(SHARES)}"),
)
FIT = ("dmp", "fit", "-m", "input=demo.csv", "out=sweep")


def write_demo(height=1.0):
    t = np.linspace(0, 1, 50)
    np.savetxt("demo.csv", np.c_[t, height * np.cos(np.pi * t)], header="t x")


@pytest.fixture
def fitted(simadapt, monkeypatch):
    """The `n_weights` of each job that runs after a sweep of 6, 7 and 8 was stopped in 7."""
    runs = []

    def run(config, out):
        runs.append(config.n_weights)
        if runs == [6, 7]:
            raise KeyboardInterrupt
        (out / "result.txt").write_text(str(config.n_weights))
        return 0.5

    monkeypatch.setattr(dmp_fit, "run", run)
    write_demo()
    assert simadapt(*FIT, "n_weights=6,7,8").status == 130
    runs[:] = ["stopped"]
    return runs


def test_the_same_command_finishes_a_sweep_and_then_starts_afresh(simadapt, fitted):
    assert "Keeping" in simadapt(*FIT, "n_weights=6,7,8").out
    assert fitted[1:] == [7, 8]
    assert [Path(f"sweep/{n}/result.txt").read_text() for n in range(3)] == ["6", "7", "8"]
    assert not list(Path("sweep").glob("*/.*"))
    simadapt(*FIT, "n_weights=6,7,8")
    assert fitted[3:] == [6, 7, 8]


@pytest.mark.parametrize("change", ["input", "setting", "results", "mark"])
def test_a_finished_job_runs_again_after_a_change(simadapt, fitted, change):
    first = 5 if change == "setting" else 6
    if change == "input":
        write_demo(height=2.0)
    if change == "results":
        simadapt("dmp", "fit", "input=demo.csv", "n_weights=9", "out=sweep/0")
    if change == "mark":
        next(Path("sweep/0").glob(".*")).write_text("damaged")
    assert simadapt(*FIT, f"n_weights={first},7,8").status == 0
    assert fitted[-3:] == [first, 7, 8]


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def wait_for(condition, process=None, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline and (process is None or process.poll() is None)
        time.sleep(0.2)


class Node:
    """A machine that shares only files with this one, and not those in /run or in `hidden`."""

    def __init__(self, name, beside=None, hidden=None):
        setup = [
            f"hostname {name} && ip link set lo up",
            "mount -t tmpfs none /run && mount -t tmpfs none /dev/shm",
            f"printf '127.0.0.1 localhost\\n{HEAD} head\\n{WORKER} worker\\n' >/run/hosts",
            "mount --bind /run/hosts /etc/hosts",
            'if [ -n "$1" ]; then mount -t tmpfs -o ro none "$1"; fi',
            "echo ready && while :; do sleep 1000; done",  # The shell also reaps orphans.
        ]
        # Only the owner of both networks may link them.
        owner = [*beside.enter(), "unshare"] if beside else ["unshare", "--map-root-user"]
        spaces = ["--net", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"]
        self.first = subprocess.Popen(
            [*owner, *spaces, "sh", "-c", " && ".join(setup), "-", hidden or ""],
            stdout=subprocess.PIPE,
        )
        self.processes = []
        with self.first.stdout as said:
            require(said.readline() == b"ready\n", "leave to make namespaces")

    def enter(self, *spaces):
        return [
            "nsenter",
            f"--target={self.first.pid}",
            "--user",
            "--preserve-credentials",
            *spaces,
        ]

    def start(self, *command, **options):
        pids = f"--pid=/proc/{self.first.pid}/ns/pid_for_children"
        inside = self.enter("--net", "--uts", "--ipc", "--mount", pids, f"--wdns={Path.cwd()}")
        own = ["env", "TMPDIR=/run", "RAY_TMPDIR=/run", "SIMADAPT_CACHE=/run/cache"]
        process = subprocess.Popen([*inside, *own, *command], start_new_session=True, **options)
        self.processes.append(process)
        return process

    def run(self, *command):
        process = self.start(*command, stdout=subprocess.PIPE, text=True)
        printed, _ = process.communicate(timeout=900)
        assert process.returncode == 0, printed
        return printed

    def link(self, other):
        peer = ["peer", "name", "eth0", "netns", str(other.first.pid)]
        make = ["ip", "link", "add", "name", "eth0", "type", "veth", *peer]
        subprocess.run([*self.enter("--net"), *make], check=True)
        for node, address in ((self, HEAD), (other, WORKER)):
            node.run("sh", "-c", f"ip address add {address}/24 dev eth0 && ip link set eth0 up")
            # A node's end of the link vanishes with the other node, but its address must not.
            node.run("ip", "address", "add", f"{address}/32", "dev", "lo")

    def kill(self):
        """As a power cut: the kernel kills every process of the node with its first."""
        self.first.kill()
        for process in (self.first, *self.processes):
            process.wait(timeout=60)


@pytest.fixture
def node(tmp_path, monkeypatch):
    require(all(map(shutil.which, ("unshare", "nsenter", "ip", "ss"))), "util-linux and iproute2")
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as stack:

        def make(*arguments, **options):
            stack.callback((made := Node(*arguments, **options)).kill)
            return made

        yield make


@pytest.fixture
def ray_nodes(node, quiet_ray, monkeypatch):
    """Two linked nodes. The worker cannot see or write to the folder `home`."""
    if not find_spec("ray"):
        pytest.skip("needs the extra `ray`")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    for wait in ("raylet_start_wait_time_s", "worker_register_timeout_seconds"):
        monkeypatch.setenv(f"RAY_{wait}", "300")  # Other tests may keep every core busy.
    Path("home").mkdir()
    head = node("head")
    worker = node("worker", beside=head, hidden=Path("home").absolute())
    head.link(worker)
    return head, worker


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """Each job's errors, from one process."""
    folder = tmp_path_factory.mktemp("alone")
    (folder / "gated.py").write_text(GATED)
    (folder / "started").mkdir()
    subprocess.run([*SIMADAPT, *SWEEP, "out=sweep"], cwd=folder, check=True)
    curves = read_curves(folder / "sweep")
    assert len(set(curves.values())) == len(SHARES)
    return curves


def read_curves(out):
    return {int(file.parent.name): file.read_text() for file in out.glob("*/curves.csv")}


def hold_jobs():
    Path("gated.py").write_text(GATED)
    Path("started").mkdir()
    Path("hold").touch()


def take_started():
    """The node and number of each job that has started since the last call."""
    names = [file.name.split("-") for file in Path("started").iterdir()]
    shutil.rmtree("started")
    Path("started").mkdir()
    return sorted((node, SHARES.index(share)) for node, share in names)


def count_started():
    return len(list(Path("started").iterdir()))


@pytest.mark.slow
@pytest.mark.parametrize("retries", [3, 0])
def test_a_sweep_on_two_ray_nodes_survives_the_loss_of_one(ray_nodes, expected, retries):
    head, worker = ray_nodes
    hold_jobs()
    small = ["--num-cpus=1", "--object-store-memory=100000000"]
    head.run(
        *RAY, "start", "--head", f"--node-ip-address={HEAD}", "--include-dashboard=false", *small
    )
    # Its workers start in another folder than the command's.
    joined = [f"--address={HEAD}:6379", f"--node-ip-address={WORKER}"]
    worker.run("env", "--chdir=/", *RAY, "start", *joined, *small)
    out = Path("home/sweep")
    command = [*SIMADAPT, *SWEEP, f"out={out}", "hydra/launcher=ray"]
    command.append(f"hydra.launcher.ray.init.address={HEAD}:6379")
    command.append(f"+hydra.launcher.ray.remote.max_retries={retries}")

    with Path("errors.txt").open("w") as errors:
        sweep = head.start(*command, stderr=errors)
    wait_for(lambda: count_started() == 3 and any(out.glob("*/.finished-*")), sweep)
    assert worker.run("ls", "home") == "" and worker.run("ls", "/run/cache") != ""
    worker.kill()
    (first,) = read_curves(out)
    assert ("worker", first) in take_started()
    Path("hold").unlink()

    assert sweep.wait(timeout=600) == (0 if retries else 2)
    if not retries:
        assert "the same command" in Path("errors.txt").read_text().splitlines()[-1]
        head.run(*command)
    assert read_curves(out) == expected
    assert first not in [number for _, number in take_started()]
    assert (out / "multirun.yaml").is_file() and not (out / str(first) / "earlier").exists()


@pytest.mark.slow
def test_a_local_ray_listens_on_loopback_only(ray_nodes):
    head, _ = ray_nodes  # Its name resolves to an address that another node can reach.
    hold_jobs()
    one_job = [*SWEEP, "hydra/launcher=ray", "out=sweep"]
    one_job[one_job.index(SWEEP[-1])] = "+own_domain.share=0.9"
    sweep = head.start(*SIMADAPT, *one_job)
    wait_for(count_started, sweep)
    sockets = head.run("ss", "--listening", "--tcp", "--udp", "--numeric", "--no-header")
    hosts = [line.split()[4].rpartition(":")[0] for line in sockets.splitlines()]
    assert len(hosts) > 2 and set(hosts) <= {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"}, sockets


SLURM = """
ClusterName=test
SlurmctldHost=worker
SlurmUser=nobody
SlurmdUser=nobody
AuthType=auth/none
CredType=cred/none
StateSaveLocation=/run
SlurmdSpoolDir=/run
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SlurmdParameters=config_overrides
NodeName=worker CPUs=1
PartitionName=all Nodes=worker Default=YES
"""
# As root, Slurm sets each job's groups, which a user namespace forbids.
AS_NOBODY = ("unshare", "--map-user=65534", "--map-group=65534")


@pytest.mark.slow
def test_a_sweep_on_slurm_goes_on_after_its_node_is_lost(node, expected, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    require(all(map(shutil.which, ("slurmctld", "slurmd", "sbatch"))), "Slurm")
    hold_jobs()
    Path("slurm.conf").write_text(SLURM)
    monkeypatch.setenv("SLURM_CONF", str(Path("slurm.conf").absolute()))
    command = [*AS_NOBODY, *SIMADAPT, *SWEEP, "out=sweep", "hydra/launcher=submitit_slurm"]

    def boot():
        head = node("head")
        head.link(machine := node("worker", beside=head))  # Slurm needs more than loopback.
        for daemon in ("slurmctld", "slurmd"):
            machine.start(*AS_NOBODY, daemon, "-D")
        idle = "until sinfo --noheader --format=%t | grep idle; do sleep 1; done"
        machine.run(*AS_NOBODY, "timeout", "120", "sh", "-c", idle)
        return machine

    machine = boot()
    sweep = machine.start(*command)
    wait_for(lambda: count_started() == 2, sweep)
    machine.kill()
    (first,) = read_curves(Path("sweep"))
    take_started()
    Path("hold").unlink()

    boot().run(*command)
    assert read_curves(Path("sweep")) == expected
    assert [number for _, number in take_started()] == [n for n in range(3) if n != first]
