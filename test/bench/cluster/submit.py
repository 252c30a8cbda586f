"""Sends the rows of a file to the table clicks from several threads, and then one row at a time.

It prints the rows acknowledged in a second, and the median milliseconds for a lone row.
"""

import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from weir.v1 import weir_pb2, weir_pb2_grpc

THREADS, SECONDS, LONE_ROWS = 8, 10, 1000


def main(address: str, rows: str) -> None:
    with grpc.insecure_channel(address) as channel, ThreadPoolExecutor(THREADS) as pool:
        weir = weir_pb2_grpc.WeirServiceStub(channel)  # type: ignore[no-untyped-call]
        start = time.monotonic()

        def keep_sending(thread: int) -> int:
            stored = sequence = 0
            while time.monotonic() - start < SECONDS:
                sequence += 1
                stored += weir.Submit(weir_pb2.SubmitRequest(table="clicks", text=rows, producer=f"p{thread}", sequence=sequence)).stored
            return stored

        def time_one(row: str) -> float:
            sent = time.monotonic()
            weir.Submit(weir_pb2.SubmitRequest(table="clicks", text=row))
            return 1000 * (time.monotonic() - sent)

        rate = sum(pool.map(keep_sending, range(THREADS))) / (time.monotonic() - start)
        print(rate, statistics.median(map(time_one, rows.splitlines()[:LONE_ROWS])))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).read_text())
