import { z } from 'zod';

const text = z.string().min(1);

/** How to reach a cluster. It travels with one call, and is never stored or put in a plan. */
export const sparkCluster = z.strictObject({
  /** `sc://host:port/;use_ssl=true;token=…`. By default, `SPARK_REMOTE`. */
  url: text.optional(),
  token: text.optional(),
  /** PEM text of the authority to trust, in place of the usual ones. */
  certificate: text.optional(),
  /** The table's name on the cluster. */
  table: text.optional(),
  /** For the session, such as a catalog's definition. */
  settings: z.record(text, z.string()).optional(),
});
export type SparkCluster = z.infer<typeof sparkCluster>;
