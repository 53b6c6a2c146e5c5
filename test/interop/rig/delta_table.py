class SparkTable(Table):
    ROW_ID = "_metadata.row_id"

    @property
    def name(self):
        return f"delta.`{self.path}`"

    def log(self):
        return self.java.org.apache.spark.sql.delta.DeltaLog.forTable(self.spark._jsparkSession, self.path)

    def create(self, types):
        session, tables = self.spark._jsparkSession, self.java.io.delta.tables.DeltaTable
        builder = tables.create(session).location(self.path)
        for column in types.items():
            builder.addColumn(*column)
        if self.recipe["hasDay"]:
            day = tables.columnBuilder(session, "day").dataType("date")
            builder.addColumn(day.generatedAlwaysAs("CAST(seen AS DATE)").build())
        if self.recipe["hasIdentity"]:
            serial = tables.columnBuilder(session, "serial").dataType("bigint")
            builder.addColumn(serial.generatedAlwaysAsIdentity(10, 5).build())
        for item in self.recipe["properties"].items():
            builder.property(*item)
        if self.recipe["hasDefault"]:
            builder.property("delta.feature.allowColumnDefaults", "supported")
        builder.partitionedBy(self.java.PythonUtils.toSeq(self.recipe["partitioning"])).execute()
        if self.recipe["hasDefault"]:
            self.sql("ALTER TABLE $t ALTER COLUMN status SET DEFAULT 'new'")

    def append(self, rows, **options):
        rows.coalesce(1).write.format("delta").options(**options).mode("append").save(self.path)

    def append_from_stream(self, rows):
        self.append(rows, txnAppId=STREAM, txnVersion=BATCH)

    def finish(self):
        if self.recipe["hasCheckpoint"]:
            self.log().checkpoint()

    def version(self):
        return str(self.log().unsafeVolatileSnapshot().version())

    def refresh(self):
        """A cached snapshot would spare Spark from reading our checkpoints."""
        path = self.java.org.apache.hadoop.fs.Path(self.path)
        self.java.org.apache.spark.sql.delta.DeltaLog.invalidateCache(self.spark._jsparkSession, path)

    def feed(self, since):
        return self.sql(f"SELECT * FROM table_changes('$t', {since})")

    def has_secret_bounds(self):
        """A commit's own description may hold the value, where the user typed it."""
        commits = Path(self.path, "_delta_log").glob("*.json")
        actions = (line for commit in commits for line in commit.read_text().splitlines())
        return any("sesame" in action and not action.startswith('{"commitInfo"') for action in actions)

    def resume(self, **_):
        self.refresh()
        marker = self.log().startTransaction().txnVersion(STREAM)
        return {"marker": marker, "rows": self.sql("SELECT * FROM $t")}
