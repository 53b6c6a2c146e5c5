import { spark } from './index';

const START = `
import secrets
jvm = spark._jvm.org.apache.spark
settings = jvm.SparkEnv.get().conf()
service = getattr(getattr(jvm.sql.connect.service, "SparkConnectService$"), "MODULE$")
if not settings.contains("spark.connect.authenticate.token"):
    settings.set("spark.connect.grpc.binding.address", "127.0.0.1")
    settings.set("spark.connect.grpc.binding.port", "0")
    settings.set("spark.connect.authenticate.token", secrets.token_hex(16))
service.start(spark._jsc.sc())
{"port": service.localPort(), "token": settings.get("spark.connect.authenticate.token")}`;

/** Spark's own Connect server, inside the harness's JVM. It listens on loopback and wants a token. */
export function startSparkConnect() {
  return spark.python<{ port: number; token: string }>(START);
}
