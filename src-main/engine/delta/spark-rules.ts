import type { SparkRules } from '../model/spark-rules';

export const SPARK_RULES: SparkRules = {
  metadataColumns: ['_metadata'],
  castsOnWrite: true,
  insertsFieldsByName: false,
  isAppendOnly: (properties) => properties['delta.appendOnly']?.toLowerCase() === 'true',
};
