"""Has delta-rs load a table of orders day by day, and spoil it with one MERGE on the way."""

import json
import sys
from pathlib import Path

import pyarrow
import pyarrow.compute as compute
import pyarrow.parquet as parquet
from deltalake import DeltaTable, write_deltalake

APPENDS_A_DAY = 11
REPRICED = [f"sku-{number}" for number in range(56)]

folder = Path(sys.argv[1])
path = str(folder / "orders")
days = sorted((folder / "source").iterdir())
dates = [day.name.removeprefix("day=") for day in days]
table = None
repriced = []


def append(rows):
    global table
    write_deltalake(table or path, rows, mode="append", partition_by=["day"])
    table = table or DeltaTable(path)
    is_repriced = compute.is_in(rows["product"], pyarrow.array(REPRICED))
    repriced.append(rows.filter(is_repriced).select(["id", "day", "price"]))


def compact(date):
    table.optimize.compact(partition_filters=[("day", "=", date)])


def refund(date):
    table.update({"status": "'refunded'"}, predicate=f"day = '{date}' AND customer % 100 = 7")


def spoil():
    """Raises some products' prices in all past orders. The totals stay, and no longer agree."""
    corrections = pyarrow.concat_tables(repriced)
    parquet.write_table(corrections, folder / "corrections.parquet")
    merge = table.merge(corrections, "t.id = s.id", source_alias="s", target_alias="t")
    merge.when_matched_update({"price": "s.price + 1"}).execute()
    return {"bad": str(table.version()), "ids": corrections["id"].to_pylist()}


def commits():
    for number, day in enumerate(days):
        rows = pyarrow.concat_tables(parquet.ParquetFile(file).read() for file in day.iterdir())
        rows = rows.sort_by("id")
        each = -(-len(rows) // APPENDS_A_DAY)
        for part in range(APPENDS_A_DAY):
            yield append, rows.slice(part * each, each)
            if number > 0 and part == APPENDS_A_DAY // 2:
                yield compact, dates[number - 1]
        if number % 2 == 1:
            yield refund, dates[max(0, number - 7)]


total = len(days) * (APPENDS_A_DAY + 1) + len(days) // 2
for version, (commit, argument) in enumerate(commits()):
    if version == total - total // 10 - 1:
        incident = spoil()
    commit(argument)

ids = incident["ids"]
print(json.dumps({"table": path, "bad": incident["bad"], "key": ids[len(ids) // 2]}))
