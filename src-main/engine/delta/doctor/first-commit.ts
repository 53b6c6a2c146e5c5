import { hasCode } from '../../../contract/errors';
import { stringifyJson } from '../../codecs/json';
import { findByName, namedField, type Field } from '../../model/schema';
import { decodeFiles } from '../../scan/decode';
import { readParquetSql } from '../../scan/parquet-schema';
import { resultType } from '../../scan/result-types';
import { derivedId } from '../derived-id';
import type { Metadata, Protocol } from '../log/actions';
import { encodePath } from '../log/paths';
import { folderValues } from '../partition-values';
import { serialiseType } from '../schema';
import { protocolFor } from '../write/create';
import { unnamedFiles } from './orphans';
import type { LogSurvey } from './survey';

const FILES_TO_SAMPLE = 20;
const MAPPED_NAME = /^col-[\da-f]{8}-/;

/** The columns of some data files together. Partition columns come from folders, as text. */
async function columnsInFiles(
  survey: LogSurvey,
): Promise<{ fields: Field[]; partitionColumns: string[] } | null> {
  const { storage, database } = survey.context;
  const named = [...survey.commits.values()].flatMap(({ adds }) => adds).slice(-FILES_TO_SAMPLE);
  const unnamed = (await unnamedFiles(survey)).slice(0, FILES_TO_SAMPLE);
  const locations = [
    ...named.map((add) => survey.locationOf(add)),
    ...unnamed.map(({ location }) => location),
  ];
  const partitionColumns = named[0]
    ? Object.keys(named[0].partitionValues ?? {})
    : folderValues({ path: encodePath(unnamed[0]?.path ?? '') }).map(([name]) => name);
  const fields: Field[] = [];
  await database.withSession(survey.examineOptions.task, async (session) => {
    for (const location of locations) {
      if (!(await storage.stat(location))) continue;
      const path = await storage.localPath(location);
      const [decoded] = await decodeFiles(session, [{ path, constant: () => undefined }], []);
      if (!decoded || 'fault' in decoded) continue;
      for (const [name, type] of await session.columns(
        `FROM ${await readParquetSql(session, [path])}`,
      ))
        if (!findByName(fields, name)) fields.push(namedField(name, resultType(type)));
    }
  });
  if (fields.length === 0 || fields.some(({ name }) => MAPPED_NAME.test(name))) return null;
  const partitions = partitionColumns.filter((name) => !findByName(fields, name));
  return {
    fields: [...fields, ...partitions.map((name) => namedField(name, { kind: 'string' }))],
    partitionColumns,
  };
}

/** Metadata for a table whose log states none. Null if its files do not tell. */
export async function guessedMetadata(survey: LogSurvey): Promise<Metadata | null> {
  const columns = await columnsInFiles(survey);
  if (!columns) return null;
  try {
    const schemaString = stringifyJson(serialiseType({ kind: 'struct', fields: columns.fields }));
    return {
      id: derivedId(survey.log.root + schemaString),
      format: { provider: 'parquet', options: {} },
      schemaString,
      partitionColumns: columns.partitionColumns,
      configuration: {},
    };
  } catch (error) {
    if (hasCode(error, 'unsupported')) return null;
    throw error;
  }
}

/** The lowest protocol that covers the metadata, and the files that commits have added. */
export function guessedProtocol(survey: LogSurvey, metadata: Metadata): Protocol {
  const hasVectors = [...survey.commits.values()].some(({ adds }) =>
    adds.some((add) => add.deletionVector),
  );
  return protocolFor(metadata, hasVectors ? ['deletionVectors'] : []);
}
