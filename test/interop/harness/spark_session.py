"""One local Spark with Delta and Iceberg, tuned for tables of a few rows."""

import functools
import os
import sys
import threading
from pathlib import Path

SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "3g",
    # Queries end long before the optimising compiler or generated code would pay off.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m"
    " -XX:+UseSerialGC -Xms1g -Duser.timezone=UTC -Dfile.encoding=UTF-8",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.log.level": "ERROR",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
    "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}

starting = threading.Lock()


@functools.cache
def root_session():
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    jars = Path(os.environ["LAKEWRIGHT_SPARK_JARS"])
    settings = {**SETTINGS, "spark.driver.extraClassPath": str(jars / "*")}
    return SparkSession.builder.config(map=settings).getOrCreate()


@functools.lru_cache(maxsize=32)
def client_session(_client):
    return root_session().newSession()


def session_for(client):
    """Each client has its own settings, catalogs and views."""
    with starting:
        session = client_session(client)
    session._jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(session._jsparkSession)
    return session
