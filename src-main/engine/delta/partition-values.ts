import { brokenTable, invalidInput } from '../../contract/errors';
import { jsonText, member } from '../codecs/json';
import { formatScalar, parseScalar } from '../model/scalars';
import { isPrimitive, typeName, type Field, type Scalar } from '../model/schema';
import { TICKS_PER_SECOND } from '../model/temporal';
import { isZoneless, type TimeZone } from '../model/time-zone';
import { decodePercents } from '../storage/locations';
import type { FileAction } from './log/actions';

export const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

/** The `name=value` folders in a logged path. */
export function folderValues({ path }: Pick<FileAction, 'path'>): [name: string, value: string][] {
  return decodePercents(path)
    .split('/')
    .slice(0, -1)
    .flatMap((folder) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return name === undefined ? [] : [[decodePercents(name), decodePercents(value ?? '')]];
    });
}

function recordedText({ partitionValues }: FileAction, physicalName: string): string {
  const key = Object.hasOwn(partitionValues ?? {}, physicalName)
    ? physicalName
    : Object.keys(partitionValues ?? {}).find(
        (name) => name.toLowerCase() === physicalName.toLowerCase(),
      );
  return jsonText(member(partitionValues, key ?? physicalName) ?? '');
}

/** The text of an instant that was logged as its writer's clock showed it. */
export function zonelessText(action: FileAction, { type, identity }: Field): string | undefined {
  if (type.kind !== 'timestamp' || !type.zoned) return undefined;
  const text = recordedText(action, identity);
  return text !== '' && text !== NULL_FOLDER && isZoneless(text) ? text : undefined;
}

/** As in Spark, a timestamp that states no zone is read in the session's. */
export function partitionValue(action: FileAction, field: Field, zone?: TimeZone): Scalar | null {
  const { type } = field;
  const text = recordedText(action, field.identity);
  if (text === '' || (text === NULL_FOLDER && type.kind !== 'string')) return null;
  if (type.kind === 'binary') return new TextEncoder().encode(text);
  const value = isPrimitive(type) ? parseScalar(type, text) : undefined;
  if (zone && typeof value === 'bigint' && zonelessText(action, field))
    return zone.toInstant(value, TICKS_PER_SECOND.micros);
  if (value !== undefined) return value;
  throw brokenTable(
    `The log gives ${action.path} the partition value "${text}", which is no ${typeName(type)} as ${field.name} needs.`,
    'Read a version from before that file was added.',
    { path: action.path },
  );
}

/** A timestamp that is given as text is logged as it is. */
export function serialisePartitionValue(
  { name, type }: Field,
  value: Scalar | null,
): string | null {
  if (value === null || !isPrimitive(type)) return null;
  if (type.kind === 'timestamp' && typeof value === 'string') return value;
  const text =
    value instanceof Uint8Array ? Buffer.from(value).toString() : formatScalar(type, value);
  if (text === '' || (value instanceof Uint8Array && !Buffer.from(text).equals(value))) {
    throw invalidInput(
      `The partition column ${name} cannot hold an empty value, or bytes that are not UTF-8.`,
      'The log could not tell it from another value. Use null or a different value.',
    );
  }
  if (type.kind !== 'timestamp') return text;
  const [seconds = '', fraction = ''] = text.replace(/Z$/, '').split('.');
  const full = `${seconds}.${fraction.padEnd(6, '0')}`;
  return type.zoned ? `${full}Z` : full.replace('T', ' ');
}
