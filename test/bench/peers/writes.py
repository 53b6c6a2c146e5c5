import os
import shutil

import pyarrow.compute
import pyarrow.csv
import pyarrow.json
from deltalake import DeltaTable, write_deltalake


def count_and_sum(path):
    ids = DeltaTable(path).to_pyarrow_table(columns=["id"])["id"]
    return [str(len(ids)), str(pyarrow.compute.sum(ids).as_py())]


def import_rows(input, timed, open_file):
    path = os.path.join(input["scratch"], "table")
    with timed():
        write_deltalake(path, open_file(input["file"]))
    return count_and_sum(path)


def import_jsonl(input, timed):
    return import_rows(input, timed, pyarrow.json.open_json)


def import_csv(input, timed):
    return import_rows(input, timed, pyarrow.csv.open_csv)


def compact(input, timed):
    path = os.path.join(input["scratch"], "table")
    shutil.copytree(input["table"], path)
    with timed():
        DeltaTable(path).optimize.compact(target_size=2**27)
    return count_and_sum(path)
