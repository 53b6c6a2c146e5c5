import hashlib
import os

import pyarrow
import pyarrow.compute as compute
from deltalake import DeltaTable


def digest(lines):
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def adds_of(table):
    return pyarrow.table(table.get_add_actions(flatten=False))


def summary_of(table):
    adds = adds_of(table)
    return {
        "version": str(table.version()),
        "columns": [field.name for field in table.schema().fields],
        "files": adds.num_rows,
        "rows": compute.sum(adds["num_records"]).as_py(),
        "bytes": compute.sum(adds["size_bytes"]).as_py(),
    }


def summarise(input, timed):
    with timed():
        return summary_of(DeltaTable(input["table"], storage_options=input.get("options")))


def at_version(input, timed):
    with timed():
        return summary_of(DeltaTable(input["table"], version=input["version"]))


def at_time(input, timed):
    # Only a loaded table can travel by time, and the first version is the cheapest to load.
    with timed():
        table = DeltaTable(input["table"], version=0)
        table.load_as_version(input["time"])
        return summary_of(table)


def full_history(input, timed):
    with timed():
        commits = list(DeltaTable(input["table"]).history())
    return digest(f"{commit['version']} {commit['operation']}" for commit in commits)


def plan_filter(input, timed):
    with timed():
        uris = DeltaTable(input["table"]).file_uris(file_pruning_predicate=input["where"])
    paths = sorted(os.path.relpath(uri, os.path.realpath(input["table"])) for uri in uris)
    return {"total": len(uris), "paths": digest(paths)}


def both_versions(input):
    """Moving on from the earlier version reads the checkpoint only once."""
    table = DeltaTable(input["table"], version=input["earlier"])
    earlier = adds_of(table)
    table.update_incremental()
    return earlier, adds_of(table)


def only_in(adds, others):
    is_shared = compute.is_in(adds["path"], others["path"].combine_chunks())
    return adds.select(["path", "size_bytes"]).filter(compute.invert(is_shared))


def compare_versions(input, timed):
    with timed():
        earlier, latest = both_versions(input)
        added = only_in(latest, earlier).num_rows
        return {"added": added, "removed": earlier.num_rows - (latest.num_rows - added)}


def plan_restore(input, timed):
    with timed():
        earlier, latest = both_versions(input)
        returning = only_in(earlier, latest)
        for path, size in zip(returning["path"].to_pylist(), returning["size_bytes"].to_pylist()):
            assert os.stat(f"{input['table']}/{path}").st_size == size
        added = returning.num_rows
        return {"added": added, "removed": latest.num_rows - (earlier.num_rows - added)}


def list_and_stat(input, timed):
    def files_in(folder):
        found = 0
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    found += entry.stat().st_size > 0
                elif entry.name != "_delta_log":
                    found += files_in(entry.path)
        return found

    with timed():
        return files_in(input["table"])
