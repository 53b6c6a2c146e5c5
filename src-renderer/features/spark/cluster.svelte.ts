import type { SparkCluster } from '../../../src-main/contract/spark-cluster';
import { optional } from '../../text/names';

/** The cluster that was last named. It lives in this page's memory, and nowhere else. */
export const clusterForm = $state({ url: '', token: '', certificate: '' });

export function clusterFor(table: string): SparkCluster {
  const { url, token, certificate } = clusterForm;
  return {
    url: optional(url),
    token: optional(token),
    certificate: optional(certificate),
    table: optional(table),
  };
}
