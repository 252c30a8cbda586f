"""What the benchmarks share: the tables, the queries, the peers, and timing a process."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("WEIR_BENCH_CACHE", Path.home() / ".cache/weir-bench"))
WARM_UP_ROWS = 500_000
# A query that begins with this writes its changes in Debezium's format.
UPDATING = "/* updating */ "

Command = Sequence[str | Path]
# Gives the options by which a script reaches the table of some name. That of the output is "result".
Connector = Callable[[str], str]

# name: (columns, event-time column)
TABLES = {
    "ad_impressions": ("impression_id VARCHAR, ad_id BIGINT, campaign_id BIGINT, user_id VARCHAR, impression_time TIMESTAMP", "impression_time"),
    "ad_clicks": ("click_id VARCHAR, impression_id VARCHAR, ad_id BIGINT, click_time TIMESTAMP", "click_time"),
    "person": ("id BIGINT, name VARCHAR, email VARCHAR, city VARCHAR, state VARCHAR, ts TIMESTAMP, extra VARCHAR", "ts"),
    "auction": ("id BIGINT, item VARCHAR, description VARCHAR, reserve BIGINT, seller BIGINT, category BIGINT, ts TIMESTAMP, expires TIMESTAMP, extra VARCHAR", "ts"),
    "bid": ("auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR, ts TIMESTAMP, extra VARCHAR", "ts"),
}


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float | None = None


def installed(name: str, *spec: str) -> Path:
    prefix = CACHE / name
    if not (prefix / "conda-meta").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *spec], check=True)
    return prefix


def generated(rows: int, seed: int) -> Path:
    folder = CACHE / f"data-{rows}-{seed}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        subprocess.run(["go", "run", "generate.go", f"-rows={rows}", f"-seed={seed}", f"-out={partial}"], cwd=HERE, check=True)
        partial.rename(folder)
    return folder


def reshaped(data: Path, shapes: str) -> Path:
    """Returns a copy of some tables in the shapes, with commas between them, that reshape.go has."""
    folder = data.with_name(f"{data.name}-{shapes}")
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        subprocess.run(["go", "run", "reshape.go", f"-shapes={shapes}", f"-in={data}", f"-out={partial}"], cwd=HERE, check=True)
        partial.rename(folder)
    return folder


def as_csv(data: Path, extension: str) -> Path:
    """Returns a copy of some tables as CSV, compressed as the extension says."""
    folder = data.with_name(f"{data.name}-{extension}")
    for name in TABLES:
        if not (folder / name).exists():
            partial = folder / f"{name}.partial"
            partial.mkdir(parents=True, exist_ok=True)
            for file in (data / name).iterdir():
                copy = f"COPY (FROM read_json('{file}', columns = {columns_of(name)})) TO '{partial / file.stem}.{extension}'"
                subprocess.run([duckdb(), "-c", copy], check=True)
            partial.rename(folder / name)
    return folder


def is_csv(data: Path) -> bool:
    return any(data.glob("*/*.csv*"))


def duckdb() -> Path:
    return installed("duckdb", "duckdb-cli=1.5") / "bin/duckdb"


def columns_of(table: str) -> dict[str, str]:
    return dict(column.split() for column in TABLES[table][0].split(", "))


def query_files(names: Sequence[str]) -> list[Path]:
    """Each name is that of a query under queries/, or a path. No names stand for all the queries."""
    named = [Path(name) if name.endswith(".sql") else HERE / f"queries/{name}.sql" for name in names]
    return named or sorted((HERE / "queries").glob("*.sql"))


def dialects(path: Path) -> dict[str, str]:
    """Split a query file at its '-- weir', '-- flink', '-- duckdb' and '-- all' lines.

    '-- updating' says that results replace earlier ones. After '-- stored' come a stored table's
    name and columns on one line, and then DuckDB's query for its rows.
    """
    parts = re.split(r"^-- ((?:(?:weir|flink|duckdb|all|updating|stored)(?:, )?)+)\n", path.read_text(), flags=re.M)
    mark = UPDATING if "updating" in parts[1::2] else ""
    return {engine: mark + sql.strip() for names, sql in zip(parts[1::2], parts[2::2])
            for engine in (("weir", "flink", "duckdb") if names == "all" else names.split(", "))}


def timed(command: Command, work: Path) -> tuple[Cost, str]:
    with open(work / "stdout", "w") as out, open(work / "stderr", "w") as err:
        start = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=work, stdout=out, stderr=err).pid, 0)
        wall = time.monotonic() - start
    if status:
        raise RuntimeError(f"{command[0]} failed: {(work / 'stderr').read_text()[-1500:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024), (work / "stdout").read_text()


def run_java(name: str, args: Sequence[str], work: Path, libraries: Sequence[Path] = ()) -> tuple[float, float]:
    """Build and run one of the Flink programs here, and return the two numbers that it prints last."""
    jars = installed("flink", "--no-deps", "apache-flink-libraries=2.2.0") / "pyflink/lib/*"
    opens = [f"--add-opens=java.base/java.{p}=ALL-UNNAMED" for p in ("lang", "util", "io", "nio", "time", "util.concurrent")]
    subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", work, HERE / f"{name}.java"], check=True)
    classes = ":".join(map(str, [jars, *libraries, work]))
    _, printed = timed(["java", "-Xmx8g", "-XX:+UseParallelGC", *opens, "-cp", classes, name, *args], work)
    first, second = printed.split()[-2:]
    return float(first), float(second)


def tables_in(query: str) -> dict[str, tuple[str, str]]:
    return {name: table for name, table in TABLES.items() if re.search(rf"(FROM|JOIN|TABLE) {name}\b", query)}


def files(connector: str, data: Path, out: Path) -> Connector:
    read = ", 'format' = 'csv'" if is_csv(data) else ""
    return lambda name: f"'connector' = '{connector}', 'path' = " + (f"'{out}'" if name == "result" else f"'{data / name}'{read}")


def updates(query: str) -> bool:
    return query.startswith(UPDATING)


def weir_script(query: str, connector: Connector) -> str:
    sources = "".join(
        f"CREATE TABLE {name} ({columns}, WATERMARK FOR {ts} AS {ts} - INTERVAL '2' SECOND)\nWITH ({connector(name)});\n"
        for name, (columns, ts) in tables_in(query).items())
    as_changes = ", 'format' = 'debezium_json'" if updates(query) else ""
    return f"{sources}CREATE STREAMING TABLE result WITH ({connector('result')}{as_changes}) AS\n{query};\n"


def flink_script(query: str, connector: Connector) -> str:
    as_json = "'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601'"
    sources = "".join(
        f"CREATE TABLE {name} ({columns.replace('TIMESTAMP', 'TIMESTAMP(3)').replace('VARCHAR', 'STRING')}, "
        f"WATERMARK FOR {ts} AS {ts} - INTERVAL '2' SECOND) WITH ({connector(name)}, {as_json});\n"
        for name, (columns, ts) in tables_in(query).items())
    written = as_json.replace("'json", "'debezium-json") if updates(query) else as_json
    return f"{sources}CREATE TABLE `result` WITH ({connector('result')}, {written}) AS\n{query}"


def run_weir(query: str, data: Path, work: Path, *weir: str) -> Cost:
    (work / "job.sql").write_text(weir_script(query, files("file", data, work / "out")))
    return timed([*weir, "run", "--data-dir", work / "state", work / "job.sql"], work)[0]


def time_flink(query: str, warm_up: Connector, measured: Connector, work: Path, libraries: Sequence[Path] = ()) -> Cost:
    (work / "warm.sql").write_text(flink_script(query, warm_up))
    (work / "job.sql").write_text(flink_script(query, measured))
    return Cost(*run_java("FlinkRun", ["warm.sql", "job.sql"], work, libraries))
