import os
import shutil

import pyarrow
import pyarrow.parquet as parquet
from deltalake import DeltaTable, QueryBuilder


def query(table, sql):
    rows = pyarrow.table(QueryBuilder().register("t", table).execute(sql).read_all())
    return [[str(value) for value in row.values()] for row in rows.to_pylist()]


def blame(input, timed):
    changes, last = [], []
    with timed():
        latest = DeltaTable(input["table"]).version()
        table = DeltaTable(input["table"], version=0)
        for version in range(latest + 1):
            table.load_as_version(version)
            rows = query(table, f"SELECT * FROM t WHERE id = {input['key']}")
            if rows != last:
                changes.append((version, rows[0]))
            last = rows
    price = [field.name for field in table.schema().fields].index("price")
    return [f"{version} {row[price]}" for version, row in changes]


def merge_corrections(input, timed):
    path = os.path.join(input["scratch"], "table")
    shutil.copytree(input["table"], path)
    corrections = parquet.read_table(input["corrections"])
    with timed():
        merge = DeltaTable(path).merge(
            corrections, "t.id = s.id", source_alias="s", target_alias="t"
        )
        merge.when_matched_update({"price": "s.price"}).execute()
    return query(DeltaTable(path), input["check"])
