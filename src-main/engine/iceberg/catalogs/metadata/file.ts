import { gzipSync } from 'node:zlib';
import { hasCode, LakewrightError } from '../../../../contract/errors';
import { withParts } from '../../../../contract/hints';
import {
  isJsonObject,
  parseVerbatim,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../../../codecs/json';
import type { Storage } from '../../../storage/storage';
import { gunzipWithinLimit, requireWithin, rethrowPastLimit } from '../../../util/limits';
import { refuseNewerFormat } from '../../metadata/table-metadata';
import { numberAt, propertyOf, textAt } from './fields';

const PLAIN = '.metadata.json';
const GZIPPED = '.gz.metadata.json';

/** In the order in which Java looks for them. The last is an old spelling. */
export const METADATA_SUFFIXES = [PLAIN, GZIPPED, '.metadata.json.gz'];

export function isMetadataName(name: string): boolean {
  return !name.startsWith('.') && METADATA_SUFFIXES.some((suffix) => name.endsWith(suffix));
}

/** The 7 of `v7.metadata.json`. */
export function hadoopVersion(name: string): number | undefined {
  const digits = /^v(\d{1,15})(?:\.gz)?\.metadata\.json(?:\.gz)?$/.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The 7 of `00007-<uuid>.metadata.json`. */
export function catalogVersion(name: string): number | undefined {
  const digits = /^(\d{1,15})-(?![\da-f]{4}(?:-[\da-f]{4}){2}-[\da-f]{12}\.)/.exec(name)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export function brokenMetadata(path: string, fault: string, cause?: unknown): LakewrightError {
  return new LakewrightError('broken-table', `The metadata file ${path} ${fault}.`, {
    path,
    hint: withParts`Run ${{ action: 'doctor', cli: 'doctor' }} on the table to see the repairs on offer.`,
    cause,
  });
}

export function checkOutline(metadata: Json | undefined, location: string): JsonObject {
  const version = numberAt(metadata, 'format-version') ?? 0;
  refuseNewerFormat(version, location);
  if (!isJsonObject(metadata) || version < 1) {
    throw brokenMetadata(location, 'has no format-version');
  }
  if ('view-uuid' in metadata) {
    throw new LakewrightError('not-a-table', `${location} describes a view, not a table.`, {
      path: location,
      hint: 'Open the tables that the view reads.',
    });
  }
  if (!textAt(metadata, 'location')) throw brokenMetadata(location, 'has no location');
  return metadata;
}

type Parse = (bytes: Uint8Array) => Json;

const parseWhole: Parse = (bytes) =>
  parseVerbatim(new TextDecoder('utf-8', { fatal: true }).decode(bytes));

async function decode(bytes: Uint8Array, location: string, parse: Parse): Promise<Json> {
  if (bytes.length === 0) throw brokenMetadata(location, 'is empty');
  try {
    const gzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const plain = gzipped ? await gunzipWithinLimit(bytes) : bytes;
    requireWithin('unpackedBytes', plain.length);
    return parse(plain);
  } catch (error) {
    rethrowPastLimit(error, 'metadata file', location);
    throw brokenMetadata(location, 'is cut short or is not JSON', error);
  }
}

export async function readMetadataFile(
  storage: Storage,
  location: string,
  parse = parseWhole,
): Promise<JsonObject> {
  const bytes = await storage.read(location).catch((error: unknown) => {
    throw hasCode(error, 'not-found') ? brokenMetadata(location, 'is missing', error) : error;
  });
  return checkOutline(await decode(bytes, location, parse), location);
}

/** How the names of the table's new metadata files end. */
export function suffixFor(metadata: JsonObject): string {
  const codec = propertyOf(metadata, 'write.metadata.compression-codec');
  return codec?.toLowerCase() === 'gzip' ? GZIPPED : PLAIN;
}

export function catalogName(metadata: JsonObject, version: number, uuid: string): string {
  return `${String(version).padStart(5, '0')}-${uuid}${suffixFor(metadata)}`;
}

export function encodeMetadata(metadata: JsonObject, location: string): Uint8Array {
  const text = Buffer.from(stringifyJson(metadata));
  return location.endsWith(GZIPPED) || location.endsWith('.gz') ? gzipSync(text) : text;
}

export function trimSlashes(location: string): string {
  return location.replace(/\/+$/, '');
}

/** The table's folder, as its metadata spells it. */
export function declaredLocation(metadata: JsonObject): string {
  return trimSlashes(textAt(metadata, 'location') ?? '');
}

/** Where new metadata files belong, as the metadata spells it. */
export function declaredMetadataFolder(metadata: JsonObject): string {
  const custom = propertyOf(metadata, 'write.metadata.path');
  return custom ? trimSlashes(custom) : `${declaredLocation(metadata)}/metadata`;
}
