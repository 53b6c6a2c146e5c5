"""One piece of work by a Python peer, in a fresh process. It mirrors ../contender.mjs."""

import contextlib
import importlib
import json
import re
import resource
import sys
import time
from pathlib import Path

job = json.loads(sys.argv[1])
figures = {"seconds": 0, "cpuSeconds": 0, "notes": {}}


def peak_bytes():
    status = Path("/proc/self/status")
    if status.exists():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


@contextlib.contextmanager
def timed():
    cpu, started = time.process_time(), time.perf_counter()
    yield
    figures["seconds"] += time.perf_counter() - started
    figures["cpuSeconds"] += time.process_time() - cpu
    figures["peakBytes"] = peak_bytes()


module, function = job["python"].split(".")
work = getattr(importlib.import_module(module), function)
answer = work({**job["input"], "scratch": job["scratch"]}, timed)
Path(job["scratch"], "result.json").write_text(json.dumps({**figures, "answer": answer}))
