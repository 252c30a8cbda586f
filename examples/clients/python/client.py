"""Creates a table, submits rows to it exactly once, and reads them back.

From the repository's root, generate the stubs and run it:

    pip install -r examples/clients/python/requirements.txt
    python -m grpc_tools.protoc -I proto --python_out=examples/clients/python \\
        --pyi_out=examples/clients/python --grpc_python_out=examples/clients/python weir/v1/weir.proto
    python examples/clients/python/client.py 127.0.0.1:7070
"""

import json
import sys
import time
import uuid
from collections.abc import Iterable, Mapping

import grpc
from weir.v1 import weir_pb2, weir_pb2_grpc

TABLE = "python_clicks"
CREATE_TABLE = f"""CREATE TABLE IF NOT EXISTS {TABLE} (page VARCHAR, ms BIGINT)
WITH ('connector' = 'grpc', 'key' = 'page')"""

# After these, the rows may be stored or not, and another try may succeed.
PASSING = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.CANCELLED,
}


class Producer:
    """Numbers its requests to one table, so that sending one again is harmless."""

    def __init__(self, weir: weir_pb2_grpc.WeirServiceStub, table: str) -> None:
        self.weir = weir
        self.table = table
        self.name = f"python-{uuid.uuid4()}"
        self.sequence = 0

    def request(self, rows: Iterable[Mapping[str, object]]) -> weir_pb2.SubmitRequest:
        """Returns the next request. Have it answered before making another."""
        self.sequence += 1
        text = "".join(json.dumps(row) + "\n" for row in rows)
        return weir_pb2.SubmitRequest(table=self.table, text=text, producer=self.name, sequence=self.sequence)

    def send(self, request: weir_pb2.SubmitRequest, patience: float = 60) -> weir_pb2.SubmitResponse:
        """Returns once the rows are durable. Each try has the same producer and sequence."""
        deadline, pause = time.monotonic() + patience, 0.05
        while True:
            try:
                response: weir_pb2.SubmitResponse = self.weir.Submit(request, timeout=30)
                return response
            except grpc.RpcError as error:
                if error.code() not in PASSING or time.monotonic() > deadline:
                    raise
            time.sleep(pause)
            pause = min(2 * pause, 1)


def main(address: str) -> None:
    with grpc.insecure_channel(address) as channel:
        weir = weir_pb2_grpc.WeirServiceStub(channel)  # type: ignore[no-untyped-call]
        for _ in weir.Execute(weir_pb2.ExecuteRequest(sql=CREATE_TABLE), timeout=60):
            pass

        producer = Producer(weir, TABLE)
        request = producer.request([{"page": "/home", "ms": 12}, {"page": "/cart", "ms": 48}, {"page": "/home", "ms": 9}])
        response = producer.send(request)
        print(f"stored {response.stored} rows")
        if response.refused:
            sys.exit("\n".join(f"line {r.line}: {r.column}: {r.reason}" for r in response.refused))

        # As if that answer had been lost: the same request again stores nothing more.
        print(f"sent again: {producer.send(request).repeated} rows were there already")

        # A tail never ends by itself, so leave it after as many rows as were written.
        seen = 0
        for part in weir.Tail(weir_pb2.TailRequest(table=TABLE, from_start=True), timeout=60):
            print(part.rows, end="")
            seen += part.rows.count("\n")
            if seen >= response.stored:
                break


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("give the server's address, such as 127.0.0.1:7070")
    try:
        main(sys.argv[1])
    except grpc.RpcError as failure:
        sys.exit(f"{failure.code().name}: {failure.details()}")
