import hashlib

import pyiceberg.io.pyarrow  # noqa: F401  (loaded now, so that its start-up is not timed)
from pyiceberg.table import StaticTable


def plan(input, timed, row_filter="true", most=None):
    with timed():
        table = StaticTable.from_metadata(input["metadata"])
        files = [task.file for task in table.scan(row_filter=row_filter).plan_files()]
    paths = "\n".join(file.file_path[len(input["table"]) + 1 :] for file in files[:most])
    return {
        "files": len(files),
        "rows": sum(file.record_count for file in files),
        "bytes": sum(file.file_size_in_bytes for file in files),
        "paths": hashlib.sha256(paths.encode()).hexdigest(),
    }


def plan_all(input, timed):
    return plan(input, timed, most=input["page"])


def plan_filter(input, timed):
    return plan(input, timed, input["filter"])


def list_all(input, timed):
    return plan(input, timed)
