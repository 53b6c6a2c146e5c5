"""Spark's side of the rig. The format's own file follows this one, in the same snippet."""

from pathlib import Path

import pyarrow.parquet as pq

STREAM, BATCH = "job", 7


class Table:
    def __init__(self, spark, path, recipe):
        self.spark, self.path, self.recipe = spark, path, recipe
        self.java = spark._jvm
        for setting in recipe["settings"].items():
            spark.conf.set(*setting)

    def sql(self, statement):
        return self.spark.sql(statement.replace("$t", self.name))

    def fill(self, types, values, change):
        """Gives the versions before and after the change, and each row's id and identity value."""
        self.create(types)
        casts = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in types.items())
        first, second = (self.sql(f"SELECT {casts} FROM VALUES {rows} AS v({', '.join(types)})") for rows in values)
        self.append(first)
        self.append_from_stream(second)
        inserted = self.version()
        marks = self.sql(f"SELECT id{self.marks()} FROM $t").collect() if self.marks() else []
        self.sql(change)
        self.finish()
        return {"versions": [inserted, self.version()], "marks": [row.asDict() for row in marks]}

    def inspect(self, filters, bounded, earlier, since):
        self.refresh()
        row_id = f", {self.ROW_ID} AS row_id" if self.recipe["hasRowIds"] else ""
        footers = [pq.read_metadata(path) for path in self.data_files()]
        return {
            "rows": self.sql(f"SELECT *{row_id} FROM $t"),
            "earlier": self.sql(f"SELECT * FROM $t VERSION AS OF {earlier}"),
            "filtered": [self.sql(f"SELECT id FROM $t WHERE {where}") for where in filters],
            "bounds": self.sql(f"SELECT {', '.join(f'min({name}), max({name})' for name in bounded)} FROM $t"),
            "feed": self.feed(since) if self.recipe["hasFeed"] else None,
            "codecs": sorted({f.row_group(0).column(0).compression.lower() for f in footers if f.num_rows}),
            "hasSecretBounds": self.recipe["hidesSecret"] and self.has_secret_bounds(),
        }

    def marks(self):
        row_id = f", {self.ROW_ID} AS row_id" if self.recipe["hasRowIds"] else ""
        return row_id + (", serial" if self.recipe.get("hasIdentity") else "")

    def data_files(self):
        return [path for path in Path(self.path).rglob("[!.]*.parquet") if "_delta_log" not in path.parts]
