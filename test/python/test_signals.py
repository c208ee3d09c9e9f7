"""However pytest ends, it leaves no process behind."""

import os
import signal
import subprocess
import sys

import pytest
from conftest import ADD, is_alive, until

ENDINGS = {
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
    "SIGKILL": lambda pid: os.kill(pid, signal.SIGKILL),
    "SIGKILL of its group": lambda pid: os.killpg(pid, signal.SIGKILL),
}
TESTS = {
    "test_sync.py": "def test_it(mcp): mcp.call_tool('add', {'a': 1, 'b': 2})",
    "test_async.py": "async def test_it(mcp): await mcp.call_tool('add', {'a': 1, 'b': 2})",
    "a.mcp.yaml": {"tests": [{"name": "adds", **ADD}]},
}


def start_hanging(project, monkeypatch, file, *args):
    """Returns pytest's process once its server, which has a child and ignores the end of stdin, is in a call."""
    received = project.path / "received"
    monkeypatch.setenv("FIXTURE_RECEIVED", str(received))
    project.configure(
        "hang", "no-exit", "leak-detached", timeout="5m", teardown=[{"run": ["touch", str(project.path / "tidy")]}]
    )
    project.write(file, TESTS[file])
    command = [sys.executable, "-m", "pytest", "-p", "no:asyncio", *args]
    process = subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    until(lambda: received.exists() and "tools/call" in received.read_text())
    assert [is_alive(pid) for pid in project.pids()] == [True, True]
    return process


def parent_of(pid):
    return int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))


@pytest.mark.parametrize(
    ("ending", "file", "args"),
    [
        *(("Ctrl-C", file, []) for file in TESTS),
        ("SIGKILL", "test_sync.py", []),
        ("SIGKILL", "a.mcp.yaml", []),
        ("SIGKILL", "a.mcp.yaml", ["-n1"]),
        ("SIGKILL of its group", "test_sync.py", []),
    ],
)
def test_no_process_is_left(project, monkeypatch, ending, file, args):
    process = start_hanging(project, monkeypatch, file, *args)
    started = [*project.pids(), parent_of(project.pids()[0])]
    ENDINGS[ending](process.pid)
    output = process.communicate()[0].decode()
    if ending == "Ctrl-C":
        assert process.returncode == pytest.ExitCode.INTERRUPTED
        assert "Traceback" not in output
        assert project.report()["status"] == "interrupted"
        assert not any(map(is_alive, started))
    until(lambda: not any(map(is_alive, started)))
    assert (project.path / "tidy").exists() == (ending != "SIGKILL of its group")


@pytest.mark.parametrize("file", ["test_sync.py", "a.mcp.yaml"])
def test_the_death_of_the_node_process_fails_the_test(project, monkeypatch, file):
    process = start_hanging(project, monkeypatch, file)
    os.kill(parent_of(project.pids()[0]), signal.SIGKILL)
    assert "wiretrial's Node process ended early" in process.communicate()[0].decode()
    assert process.returncode == pytest.ExitCode.TESTS_FAILED
    until(lambda: not any(map(is_alive, project.pids())))
