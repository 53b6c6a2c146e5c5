import type { SparkRules } from '../model/spark-rules';

export const SPARK_RULES: SparkRules = {
  metadataColumns: [
    '_file',
    '_pos',
    '_spec_id',
    '_partition',
    '_deleted',
    '_row_id',
    '_last_updated_sequence_number',
  ],
  castsOnWrite: false,
  insertsFieldsByName: true,
  isAppendOnly: () => false,
};
