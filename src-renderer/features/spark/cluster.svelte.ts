import type { SparkCluster } from '../../../src-main/contract/spark-cluster';

/** The cluster that was last named. It lives in this page's memory, and nowhere else. */
export const clusterForm = $state({ url: '', token: '', certificate: '' });

const given = (text: string) => text.trim() || undefined;

export function clusterFor(table: string): SparkCluster {
  const { url, token, certificate } = clusterForm;
  return {
    url: given(url),
    token: given(token),
    certificate: given(certificate),
    table: given(table),
  };
}
