"""Has one engine read a table afresh, and checks its other answers against its own full scan."""

import datetime
import decimal

import pyarrow as pa

FILTERS = 3


class DeltaRs:
    def __init__(self, path):
        from deltalake import DeltaTable

        self.table = DeltaTable(path)

    def query(self, sql):
        from deltalake import QueryBuilder

        return pa.table(QueryBuilder().register("t", self.table).execute(sql).read_all())

    def scan(self, where="true"):
        return self.query(f"SELECT * FROM t WHERE {where}")

    def count(self):
        return self.query("SELECT count(*) FROM t")[0][0].as_py()

    def append(self, rows):
        from deltalake import write_deltalake

        write_deltalake(self.table, rows, mode="append")


class PyIceberg:
    def __init__(self, path):
        from pyiceberg import manifest
        from pyiceberg.table import StaticTable

        manifest.clear_manifest_cache()
        self.folder = path.rsplit("/", 2)[0]
        self.table = StaticTable.from_metadata(path)
        # Any location is valid, and a test must not write outside its own folder.
        self.writes_inside = f"{self.table.location()}/".startswith(f"{self.folder}/")

    def scan(self, where="true"):
        return self.table.scan(where).to_arrow()

    def count(self):
        return self.table.scan().count()

    def append(self, rows):
        from pyiceberg.catalog.memory import InMemoryCatalog

        catalog = InMemoryCatalog("mutations", warehouse=self.folder)
        catalog.create_namespace("lake")
        self.table = catalog.register_table("lake.t", self.table.metadata_location)
        self.table.append(rows)


class Spark:
    def __init__(self, path, format):
        self.table = spark.read.format(format).load(path)

    def scan(self, where="true"):
        return self.table.where(where).toArrow()

    def count(self):
        return self.table.count()


def snapshot_in_spark(path, replays):
    """Opens a Delta log afresh, and gives all that Spark's queries take from it."""
    java, session = spark._jvm.org.apache, spark._jsparkSession
    logs, table = java.spark.sql.delta.DeltaLog, java.hadoop.fs.Path(path)
    logs.invalidateCache(session, table)
    try:
        snapshot = logs.forTable(session, table).unsafeVolatileSnapshot()
        parts = [snapshot.protocol(), snapshot.metadata()]
        if replays:
            parts += [snapshot.domainMetadata(), snapshot.allFiles().collectAsList()]
        return {"state": repr([snapshot.version(), *(part.toString() for part in parts)])}
    except Exception as error:
        return fault("open", error)


def fault(step, error):
    cause = str(error).rpartition("Caused by: ")[2] or repr(error)
    return {"fault": f"{step}: {' '.join(cause.split())[:300]}"}


def conditions(name, value):
    if isinstance(value, dict):
        return [part for key, item in value.items() for part in conditions(f"{name}.{key}", item)]
    if not all(part.isidentifier() for part in name.split(".")):
        return []
    if value is None:
        return [f"{name} IS NULL"]
    if isinstance(value, datetime.date):
        value = value.isoformat()
    return [f"{name} = {value}" if isinstance(value, (int, float, decimal.Decimal)) else f"{name} = '{value}'"]


def matching(rows):
    """A filter on every column, which loses a row if any statistic or partition value rules it out."""
    each = (" AND ".join(part for item in row.items() for part in conditions(*item)) for row in rows)
    return " OR ".join(f"({one})" for one in each)


def check_filters(engine, rows):
    # Neighbours share a file, and one of them would keep it from being skipped for the other.
    for start in range(min(FILTERS, len(rows))):
        wanted = rows[start::FILTERS]
        found = engine.scan(matching(wanted)).to_pylist()
        assert all(row in found for row in wanted), "loses rows"


def check_count(engine, rows):
    count = engine.count()
    assert count == len(rows), f"gives {count} for {len(rows)} rows"


def check_append(engine, scanned):
    engine.append(scanned[:1])
    expected, found = scanned.to_pylist() + scanned[:1].to_pylist(), engine.scan().to_pylist()
    assert sorted(map(repr, found)) == sorted(map(repr, expected)), "leaves other rows"


def judge(open_table, filtered, appends=False):
    """Gives the rows, or else what went wrong."""
    step = "scan"
    try:
        engine = open_table()
        scanned = engine.scan()
        rows = sorted(scanned.to_pylist(), key=lambda row: str(next(iter(row.values()))).zfill(9))
        step = "count"
        check_count(engine, rows)
        step = "filter"
        check_filters(engine, rows[-filtered:])
        if appends and getattr(engine, "writes_inside", True):
            step = "append"
            check_append(engine, scanned)
        return {"rows": scanned}
    # A panic in Rust code is not an Exception.
    except BaseException as error:
        return fault(step, error)
