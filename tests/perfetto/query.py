"""Runs SQL over a trace in Perfetto's trace processor, and prints each query's rows as a JSON line.

usage: CACHE/perfetto/bin/python query.py TRACE SQL...

A trace that does not load and a query that fails are errors. PERFETTO_LOG=1 shows the engine's log.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

from perfetto.common.query_result_iterator import QueryResultIterator
from perfetto.trace_processor.platform import PlatformDelegate
from perfetto.trace_processor.protos import ProtoFactory
from perfetto.trace_processor.rpc import TraceProcessorRpc

ENGINE_SCRIPT = Path(__file__).with_name("engine.cjs")
ENGINE_FOLDER = Path(sys.prefix) / "engine"
CHUNK_BYTES = 32 << 20


class TraceProcessor:
    """The client's side of the RPC. `send` and `read` are the transport that Perfetto's calls."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests = requests
        self.replies = replies
        self.protos = ProtoFactory(PlatformDelegate())
        self.rpc = TraceProcessorRpc(self, self.protos)
        # Perfetto's client makes its handshake with the first query.
        self.query("select 1")

    def send(self, data: bytes) -> None:
        self.requests.write(data)
        self.requests.flush()

    def read(self, count: int) -> bytes:
        data = self.replies.read(count)
        if len(data) < count:
            sys.exit("the trace processor died; set PERFETTO_LOG=1 to see why")
        return data

    def call(self, method: str, **fields: bytes) -> Any:
        stream = self.protos.TraceProcessorRpcStream()
        stream.msg.add(request=method, **fields)
        self.send(stream.SerializeToString())
        return self.protos.TraceProcessorRpc.FromString(self.rpc._read_payload())

    def load(self, trace: Path) -> None:
        error = ""
        with trace.open("rb") as file:
            while not error and (chunk := file.read(CHUNK_BYTES)):
                reply = self.call("TPM_APPEND_TRACE_DATA", append_trace_data=chunk)
                error = reply.append_result.error
        error = error or self.call("TPM_FINALIZE_TRACE_DATA").finalize_data_result.error
        if error:
            sys.exit(f"{trace} does not load: {error}")

    def query(self, sql: str) -> list[list[object]]:
        result = self.rpc.execute_query(sql)
        if result.error:
            sys.exit(f"{sql}: {result.error}")
        # The query's own column names may repeat.
        columns = [f"column{index}" for index in range(len(result.column_names))]
        rows = QueryResultIterator(columns, result.batch)
        return [[getattr(row, column) for column in columns] for row in rows]


def main(trace: Path, queries: list[str]) -> None:
    with subprocess.Popen(
        ["node", ENGINE_SCRIPT, ENGINE_FOLDER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get("PERFETTO_LOG") else subprocess.DEVNULL,
    ) as engine:
        assert engine.stdin
        assert engine.stdout
        processor = TraceProcessor(engine.stdin, engine.stdout)
        processor.load(trace)
        for sql in queries:
            print(json.dumps(processor.query(sql)))


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
