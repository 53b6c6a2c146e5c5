import type { FileLayout, WrittenFile } from '../../model/change';
import { mapChildren, namedField, type Field, type Scalar } from '../../model/schema';
import { targetBytesOf, type Partition } from '../../model/writing';
import { join, relativeTo } from '../../storage/locations';
import { portableName } from '../../storage/portability';
import type { Definition } from '../definition';
import type { Add } from '../log/actions';
import type { DeltaLog } from '../log/log';
import { encodePath } from '../log/paths';
import { NULL_FOLDER, serialisePartitionValue } from '../partition-values';
import { serialiseStatistics } from '../statistics';
import { rowDuties } from './duties';
import { newVectorFile } from './vector-file';

const MAX_FOLDER_NAME = 200;

function underPhysicalName(field: Field): Field {
  return {
    ...field,
    stored: { names: [field.identity] },
    type: mapChildren(field.type, underPhysicalName),
  };
}

function escapeFolderName(text: string): string {
  return text.replace(
    /[^\w .,+@\u0080-\uffff-]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

/** Folder names are for people alone: readers take partition values from the log. */
function partitionFolders(
  { partitionFields, mappingMode }: Definition,
  partition: (Scalar | null)[],
): string[] {
  const folders = partitionFields.map((field, index) => {
    const value = serialisePartitionValue(field, partition[index] ?? null);
    return portableName(
      `${escapeFolderName(field.name)}=${escapeFolderName(value ?? NULL_FOLDER)}`,
    );
  });
  const fit =
    mappingMode === 'none' && folders.every((name) => Buffer.byteLength(name) <= MAX_FOLDER_NAME);
  return fit ? folders : [];
}

export function fileLayout(log: DeltaLog, definition: Definition): FileLayout {
  const { schema, partitionFields } = definition;
  const storesPartitions = definition.supports('materializePartitionColumns');
  const locate = (top: string[], stem: string) => (partition: Partition) =>
    join(
      log.root,
      ...top,
      ...partitionFolders(definition, partition),
      `${stem}-00000-${log.context.newId()}-c000.snappy.parquet`,
    );
  const changeFeed = {
    kind: namedField('_change_type', { kind: 'string' }),
    newLocation: locate(['_change_data'], 'cdc'),
  };
  return {
    fields: schema
      .filter(
        (field) =>
          field.type.kind !== 'void' && (storesPartitions || !partitionFields.includes(field)),
      )
      .map(underPhysicalName),
    partitionFields: partitionFields.map((field) => ({
      source: [field],
      transform: (value) => value,
    })),
    newLocation: locate([], 'part'),
    targetBytes: targetBytesOf(definition.property('delta.targetFileSize')),
    duties: {
      ...rowDuties(definition),
      ...(definition.uses('changeDataFeed') && { changeFeed }),
      ...(definition.uses('deletionVectors') && { newVectorFile: () => newVectorFile(log) }),
    },
  };
}

export function addForNewFile(
  log: DeltaLog,
  { partitionFields }: Definition,
  file: WrittenFile,
): Add {
  const values = partitionFields.map(
    (field, index) =>
      [field.identity, serialisePartitionValue(field, file.partition[index] ?? null)] as const,
  );
  const dataColumns = file.columns.filter(
    ({ path: [top] }) => !partitionFields.some(({ identity }) => identity === top?.identity),
  );
  return {
    path: encodePath(relativeTo(log.root, file.location)),
    partitionValues: Object.fromEntries(values),
    size: file.size,
    modificationTime: Math.floor(log.context.now()),
    dataChange: true,
    stats: serialiseStatistics(file.records, dataColumns),
  };
}
