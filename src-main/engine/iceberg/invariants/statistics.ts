import { isJsonObject, type Json } from '../../codecs/json';
import { listAt, longAt, textAt } from '../catalogs/metadata/fields';
import { cannotOpen, effect, lossless, OTHERS, type MetadataInvariant } from './invariant';

export const STATISTICS_LISTS = ['statistics', 'partition-statistics'];
const STANDARD_BLOBS = ['apache-datasketches-theta-v1', 'deletion-vector-v1'];

const isTexts = (json: Json) =>
  isJsonObject(json) && Object.values(json).every((value) => typeof value === 'string');

function isStatisticsEntry(list: string, entry: Json): boolean {
  const has = (item: Json, ...keys: string[]) =>
    keys.every((key) => longAt(item, key) !== undefined);
  const isBlob = (blob: Json) =>
    has(blob, 'snapshot-id', 'sequence-number') &&
    textAt(blob, 'type') !== undefined &&
    isJsonObject(blob) &&
    Array.isArray(blob.fields) &&
    blob.fields.every((id) => typeof id === 'number') &&
    (blob.properties === undefined || isTexts(blob.properties));
  if (!has(entry, 'snapshot-id', 'file-size-in-bytes') || !textAt(entry, 'statistics-path'))
    return false;
  const blobs = isJsonObject(entry) && entry['blob-metadata'];
  return (
    list !== 'statistics' ||
    (has(entry, 'file-footer-size-in-bytes') && Array.isArray(blobs) && blobs.every(isBlob))
  );
}

const statisticsEntries: MetadataInvariant = {
  code: 'metadata-invalid',
  source: 'Iceberg spec, Table Statistics and Partition Statistics',
  affects: cannotOpen(OTHERS),
  check(json) {
    const sound = (list: string) =>
      listAt(json, list).filter((one) => isStatisticsEntry(list, one));
    const faulty = STATISTICS_LISTS.filter((list) => {
      const entries = json[list] ?? [];
      return !Array.isArray(entries) || sound(list).length < entries.length;
    });
    if (faulty.length === 0) return null;
    return {
      title: 'The entry for a statistics file is malformed',
      evidence: faulty.map((list) => `An entry of ${list} lacks a required member.`),
      repair: lossless('Leave the entry out. Statistics can be computed again.', {
        ...json,
        ...Object.fromEntries(faulty.map((list) => [list, sound(list)])),
      }),
    };
  },
};

/** `lost` are the recorded paths of statistics files that are missing, or of another size. */
export function statisticsExist(lost: Set<string | undefined>): MetadataInvariant {
  const isSound = (entry: Json) => !lost.has(textAt(entry, 'statistics-path'));
  return {
    code: 'statistics-file-missing',
    source: 'Iceberg spec, Table Statistics: readers may ignore statistics',
    affects: effect(['Trino'], 'May fail where it reads or extends the statistics.'),
    check(json) {
      const lists = STATISTICS_LISTS.filter((list) => !listAt(json, list).every(isSound));
      if (lists.length === 0) return null;
      return {
        title: 'A statistics file is missing or torn',
        evidence: [...lost].map(
          (path) => `Storage does not hold ${path ?? ''} at its recorded size.`,
        ),
        isAdvice: true,
        repair: lossless('Stop naming the file. Statistics can be computed again.', {
          ...json,
          ...Object.fromEntries(lists.map((list) => [list, listAt(json, list).filter(isSound)])),
        }),
      };
    },
  };
}

const standardBlobs: MetadataInvariant = {
  code: 'metadata-invalid',
  source: "Puffin spec, Blob types, and PyIceberg's BlobMetadata",
  affects: cannotOpen(['PyIceberg']),
  check(json) {
    const types = listAt(json, 'statistics')
      .flatMap((entry) => listAt(entry, 'blob-metadata'))
      .map((blob) => textAt(blob, 'type') ?? '');
    const others = [...new Set(types)].filter((type) => !STANDARD_BLOBS.includes(type));
    if (others.length === 0) return null;
    return {
      title: 'A statistics file holds a blob of a type that is not standard',
      evidence: others.map((type) => `One has the type "${type}".`),
      // The table is valid, and the engine that wrote the blob needs it.
      isAdvice: true,
      hint: 'If PyIceberg must open the table, drop those statistics with the engine that wrote them.',
    };
  },
};

export const STATISTICS_INVARIANTS = [statisticsEntries, standardBlobs];
