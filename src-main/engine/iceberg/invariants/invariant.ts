import type { EngineEffect, FindingCode, Grade } from '../../../contract/doctor';
import type { Risk } from '../../../contract/plans';
import { isJsonObject, type Json, type JsonObject } from '../../codecs/json';
import { listAt } from '../catalogs/metadata/fields';

/** What doctor says of a repair. */
export interface Offer {
  grade: Grade;
  summary: string;
  risks?: Risk[];
}

export interface Violation<Mended> {
  title: string;
  evidence: string[];
  /** Set where no engine fails on the current version, misreads it or spoils it by writing. */
  isAdvice?: boolean;
  /** Where the invariant's own does not fit this case. */
  affects?: EngineEffect[];
  repair?: Offer & { mended: Mended };
  hint?: string;
}

export interface Invariant<Subject, Mended> {
  code: FindingCode;
  /** A section of the table specification, or the code that enforces it. */
  source: string;
  affects: EngineEffect[];
  check(subject: Subject): Violation<Mended> | null;
}

/** It reads raw JSON, which may be too wrong to load. A member of another type is passed over. */
export type MetadataInvariant = Invariant<JsonObject, JsonObject> & {
  /** Set if a commit on such a base does harm even where its result breaks no invariant. */
  spoilsCommits?: true;
};

type Engines = EngineEffect['engines'];

/** The engines that use Iceberg's Java library. */
export const JAVA: Engines = ['Spark', 'Trino'];
export const OTHERS: Engines = [...JAVA, 'PyIceberg'];
export const EVERY: Engines = [...OTHERS, 'Lakewright'];

export function effect(engines: Engines, text: string): EngineEffect[] {
  return [{ engines, effect: text }];
}

export const cannotOpen = (engines: Engines) => effect(engines, 'Cannot open the table.');

export function lossless<T>(summary: string, mended: T): Offer & { mended: T } {
  return { grade: 'lossless', summary, mended };
}

export function inferred<T>(summary: string, mended: T, ...risks: Risk[]): Offer & { mended: T } {
  return { grade: 'inferred', summary, mended, risks };
}

export function objectsAt(json: Json | undefined, key: string): JsonObject[] {
  return listAt(json, key).filter(isJsonObject);
}

/** The same object, with each object in one of its lists changed. */
export function withEach(
  json: JsonObject,
  key: string,
  change: (item: JsonObject) => JsonObject,
): JsonObject {
  const items = json[key];
  if (!Array.isArray(items)) return json;
  return { ...json, [key]: items.map((item) => (isJsonObject(item) ? change(item) : item)) };
}

export function repeated<T>(values: T[]): T[] {
  const seen = new Set<T>();
  return [...new Set(values.filter((value) => seen.has(value) || !seen.add(value)))];
}
