import os
import shutil

import pyarrow
import pyarrow.parquet as parquet
from deltalake import DeltaTable, write_deltalake
from incident import query


def write(rows, table):
    file = parquet.ParquetFile(rows)
    batches = pyarrow.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
    write_deltalake(table, batches, partition_by=["day"])


def changed(input, timed, change):
    path = os.path.join(input["scratch"], "table")
    shutil.copytree(input["table"], path)
    with timed():
        change(DeltaTable(path))
    return query(DeltaTable(path), input["check"])


def delete(input, timed):
    return changed(input, timed, lambda table: table.delete(input["where"]))


def update(input, timed):
    return changed(input, timed, lambda table: table.update(input["set"], predicate=input["where"]))


def merge(input, timed):
    def upsert(table):
        rows = parquet.read_table(input["source"])
        merger = table.merge(rows, input["on"], source_alias="s", target_alias="t")
        merger.when_matched_update_all().when_not_matched_insert_all().execute()

    return changed(input, timed, upsert)
