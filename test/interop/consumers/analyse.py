"""Gives each statement's result columns, or its error, as Spark's analyser sees them."""

state = spark._jsparkSession.sessionState()
parser = state.sqlParser()
unrun = spark._jvm.org.apache.spark.sql.execution.CommandExecutionMode.SKIP()


def analyse(sql):
    if sql["view"]:
        spark.catalog.dropTempView(sql["view"])
        spark.sql(sql["text"])
        return spark.table(sql["view"])._jdf.schema().catalogString()
    plan = state.executePlan(parser.parsePlan(sql["text"]), unrun).analyzed()
    if not sql["writes"]:
        return plan.schema().catalogString()
    # Delta refuses a column too many only when the insert runs.
    if plan.nodeName() == "AppendData":
        if plan.query().schema().catalogString() != plan.table().schema().catalogString():
            spark.sql(sql["text"])
    return ""


def outcome(sql):
    try:
        return {"columns": analyse(sql)}
    except Exception as error:
        return {"error": str(error)[:200]}


[outcome(sql) for sql in statements]
