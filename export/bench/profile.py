"""Where an ONNX graph's time goes, by kind of op."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from runtimes.onnx_runtime import open_session, random_feed, session_options
from runtimes.runner import RunOptions

_RUNS = 10


def milliseconds_by_op(graphs: Iterable[Path], options: RunOptions) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for path in graphs:
        with tempfile.TemporaryDirectory() as scratch:
            settings = session_options(options)
            settings.enable_profiling, settings.profile_file_prefix = True, f"{scratch}/profile"
            session = open_session(path, options, settings)
            feed = random_feed(session)
            for _ in range(_RUNS):
                session.run(None, feed)
            for event in json.loads(Path(session.end_profiling()).read_bytes()):
                if event["cat"] == "Node":
                    totals[event["args"]["op_name"]] += event["dur"]
    return {op: microseconds / 1000 / _RUNS for op, microseconds in totals.most_common()}
