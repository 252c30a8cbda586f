"""Runs a query on three nodes, and counts the CPU of them all and of etcd."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from workload import Command, Cost, files, weir_script

NODES = 3
POLL_SECONDS = 0.25


def free_addresses(count: int) -> list[str]:
    """Their ports are below those that the system gives out, so that no connection takes one meanwhile."""
    found: list[str] = []
    for port in range(20_000, 30_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            found.append(f"127.0.0.1:{port}")
        if len(found) == count:
            break
    return found


@contextmanager
def running(command: Command, log: Path) -> Iterator[int]:
    with open(log, "w") as out, subprocess.Popen(command, cwd=log.parent, stdout=out, stderr=out) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def cpu_seconds(pids: Sequence[int]) -> float:
    ticks = sum(int(field) for pid in pids for field in Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[11:13])
    return ticks / os.sysconf("SC_CLK_TCK")


def run_nodes(query: str, data: Path, work: Path, binary: str, etcd: Path, nodes: int = NODES, before: str = "") -> Cost:
    """The script in before is not timed."""
    endpoint, peer, *addresses = free_addresses(2 + nodes)

    def ask(sql: str) -> list[dict[str, str]]:
        answer = subprocess.run([binary, "sql", "--server", addresses[0], "--format", "json"], input=sql, capture_output=True, text=True)
        if answer.returncode and not sql.startswith("SHOW NODES"):
            raise RuntimeError(answer.stderr)
        return [json.loads(line) for line in answer.stdout.splitlines()]

    with ExitStack() as servers:
        pids = [servers.enter_context(running([
            etcd, "--data-dir", "etcd", "--listen-client-urls", f"http://{endpoint}", "--advertise-client-urls", f"http://{endpoint}",
            "--listen-peer-urls", f"http://{peer}"], work / "etcd.log"))]
        for i, address in enumerate(addresses):
            pids.append(servers.enter_context(running([
                binary, "node", "--name", f"n{i}", "--data-dir", f"n{i}", "--etcd", endpoint, "--store", "store", "--files", "/",
                "--listen", address, "--http", "127.0.0.1:0", "--pg", "127.0.0.1:0", "--gossip", "127.0.0.1:0"], work / f"n{i}.log")))
        deadline = time.monotonic() + 30
        while [node["status"] for node in ask("SHOW NODES")] != ["up"] * nodes:
            if time.monotonic() > deadline:
                raise RuntimeError(f"the nodes did not come up: see {work}")
            time.sleep(POLL_SECONDS)

        ask(before)
        start, spent = time.monotonic(), cpu_seconds(pids)
        ask(weir_script(query, files("file", data, work / "out")))
        while (pipeline := ask("SHOW STREAMING TABLES")[0])["status"] != "finished":
            if pipeline["error"]:
                raise RuntimeError(pipeline["error"])
            time.sleep(POLL_SECONDS)
        return Cost(time.monotonic() - start, cpu_seconds(pids) - spent)
