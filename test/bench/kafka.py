"""Runs a query from Kafka to Kafka, exactly once, on Weir or on Flink.

A topic has no end to close the last windows, so each partition ends with a closing row, a day after the rest. Every
engine reads those rows, DuckDB too. Their own windows, which only an end would close, are left out of every result.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from workload import CACHE, HERE, TABLES, Command, Connector, Cost, dialects, tables_in, time_flink, weir_script

FLINK_CONNECTOR, FLINK_CONNECTOR_VERSION = "flink-sql-connector-kafka", "5.0.0-2.2"
CLOSING_DELAY = timedelta(days=1)
POLL_SECONDS = 0.02


class Broker(NamedTuple):
    address: str
    folder: Path  # lasts as long as the broker, and has the program built from topics/

    def command(self, verb: str, topic: str, *args: str | Path) -> Command:
        return [self.folder / "topics", verb, self.address, topic, *args]

    def do(self, verb: str, topic: str, *args: str | Path) -> str:
        return subprocess.check_output(self.command(verb, topic, *args), text=True)


class Tables(NamedTuple):
    """Each is a topic, whose name is the prefix and its own."""

    broker: Broker
    prefix: str
    rows: dict[str, int]
    folder: Path  # has the same rows as files
    horizon: datetime  # only the closing rows' windows start after it


@contextmanager
def started() -> Iterator[Broker]:
    with tempfile.TemporaryDirectory(prefix="weir-bench-") as folder:
        subprocess.run(["go", "build", "-o", folder, "./topics"], cwd=HERE, check=True)
        env = {"WEIR_TEST_KAFKA_JVM": "-Xmx1g", **os.environ}  # A test's broker gives up speed to start sooner.
        with subprocess.Popen([Path(folder, "topics"), "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, text=True) as server:
            assert server.stdout
            line = server.stdout.readline()
            if not line.startswith("127."):
                sys.exit(f"the broker did not start:\n{line}{server.stdout.read()}")
            yield Broker(line.strip(), Path(folder))


def last_row(file: Path) -> dict[str, str | int]:
    with open(file, "rb") as text:
        text.seek(max(0, file.stat().st_size - 2**20))
        return dict(json.loads(text.readlines()[-1]))


def load(broker: Broker, data: Path, queries: Sequence[Path], prefix: str = "") -> Tables:
    """Make a topic of each table that the queries read, with a partition for each file."""
    parts = {name: sorted((data / name).iterdir()) for path in queries for name in tables_in(dialects(path)["weir"])}
    end = max(datetime.fromisoformat(str(last_row(file)[TABLES[name][1]])) for name in parts for file in parts[name])
    tables = Tables(broker, prefix, {}, broker.folder / f"{prefix}tables", end + CLOSING_DELAY / 2)
    for name, files in parts.items():
        (tables.folder / name).mkdir(parents=True)
        broker.do("create", prefix + name, str(len(files)))
        tables.rows[name] = 0
        for partition, file in enumerate(files):
            rows, closing = tables.folder / name / f"{partition}.json", tables.folder / name / f"{partition}-closing.json"
            rows.symlink_to(file)
            closing_row = last_row(file) | {TABLES[name][1]: (end + CLOSING_DELAY).isoformat(timespec="milliseconds")}
            closing.write_text(json.dumps(closing_row, separators=(",", ":")) + "\n")
            tables.rows[name] += int(broker.do("append", prefix + name, str(partition), rows, closing))
    return tables


@contextmanager
def result_topic(broker: Broker, out: Path | None) -> Iterator[str]:
    """A new topic. When it is done with, its committed rows are copied to the directory out, and it is deleted."""
    topic = f"result-{uuid4().hex}"
    broker.do("create", topic, "2")
    try:
        yield topic
        if out:
            out.mkdir()
            with open(out / "rows.json", "w") as rows:
                subprocess.run(broker.command("read", topic), stdout=rows, check=True)
    finally:
        broker.do("delete", topic)


def flink_jar() -> Path:
    jar = CACHE / f"{FLINK_CONNECTOR}-{FLINK_CONNECTOR_VERSION}.jar"
    if not jar.exists():
        subprocess.run(["mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy", f"-DoutputDirectory={CACHE}",
                        f"-Dartifact=org.apache.flink:{FLINK_CONNECTOR}:{FLINK_CONNECTOR_VERSION}"], stdout=sys.stderr, check=True)
    return jar


def flink_connector(tables: Tables, result: str) -> Connector:
    # Flink's own transaction timeout, of an hour, is more than a broker allows by default.
    sink = (f"'topic' = '{result}', 'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '{result}', "
            "'properties.transaction.timeout.ms' = '600000'")
    source = "'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'properties.isolation.level' = 'read_committed'"
    return lambda name: f"'connector' = 'kafka', 'properties.bootstrap.servers' = '{tables.broker.address}', " + (
        sink if name == "result" else f"'topic' = '{tables.prefix}{name}', {source}")


def run_flink(query: str, warm_up: Tables, tables: Tables, work: Path) -> Cost:
    with result_topic(tables.broker, None) as unread, result_topic(tables.broker, work / "out") as result:
        return time_flink(query, flink_connector(warm_up, unread), flink_connector(tables, result), work, [flink_jar()])


def weir_connector(tables: Tables, result: str) -> Connector:
    return lambda name: f"'connector' = 'kafka', 'bootstrap.servers' = '{tables.broker.address}', " + (
        f"'topic' = '{result}'" if name == "result" else f"'topic' = '{tables.prefix}{name}', 'scan.startup.mode' = 'earliest'")


def has_exited(pid: int) -> bool:
    """Unlike Popen.poll, this leaves the process's usage to be collected."""
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def run_weir(query: str, tables: Tables, work: Path, binary: str, rows: int) -> Cost:
    """Interrupt Weir once it has committed so many rows. The CPU is all of the process's; the wall time leaves out counting them."""
    with result_topic(tables.broker, work / "out") as result, open(work / "stderr", "w") as err:
        (work / "job.sql").write_text(weir_script(query, weir_connector(tables, result)))
        with subprocess.Popen(tables.broker.command("await", result, str(rows)), stdout=subprocess.PIPE, text=True) as waiter:
            start = time.monotonic()
            weir = subprocess.Popen([binary, "run", "--data-dir", "state", "job.sql"], cwd=work, stderr=err)
            try:
                while waiter.poll() is None and not has_exited(weir.pid):
                    time.sleep(POLL_SECONDS)
            finally:
                waiter.kill()
                os.kill(weir.pid, signal.SIGINT)
            _, status, usage = os.wait4(weir.pid, 0)
            wall = time.monotonic() - start
            counting = waiter.communicate()[0]

        summary, rows_in = (work / "stderr").read_text(), sum(tables.rows[name] for name in tables_in(query))
        if waiter.returncode or os.waitstatus_to_exitcode(status) != 128 + signal.SIGINT or f" {rows_in:,} rows in" not in summary:
            raise RuntimeError(f"weir did not get to {rows_in:,} rows in and {rows:,} out: {summary[-1500:]}")
        return Cost(wall - float(counting), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def hold(tables: Tables, queries: Sequence[Path]) -> None:
    """Print each query's script for Weir, and keep it in a file, until an interrupt."""
    for path in queries:
        tables.broker.do("create", f"result-{path.stem}", "2")
        script = weir_script(dialects(path)["weir"], weir_connector(tables, f"result-{path.stem}"))
        (tables.broker.folder / path.name).write_text(script)
        print(f"-- {tables.broker.folder / path.name}\n{script}")
    print(f"-- The broker is at {tables.broker.address} until Ctrl-C.", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        signal.pause()
