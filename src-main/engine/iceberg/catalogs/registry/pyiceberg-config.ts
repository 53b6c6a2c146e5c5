import { readFile } from 'node:fs/promises';
import { LakewrightError } from '../../../../contract/errors';
import { parseYaml } from '../../../codecs/yaml';
import { fileError } from '../../../storage/file-errors';
import { join, toLocation } from '../../../storage/locations';
import type { CatalogProperties } from '../uri';

const FILE_NAME = '.pyiceberg.yaml';
const VARIABLE = /^pyiceberg_catalog__(.+?)__(.+)$/;

export interface ConfiguredCatalog {
  /** Nested settings have dotted names. */
  properties: CatalogProperties;
  source: string;
}

type Mapping = Record<string, unknown>;

function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function flatten(mapping: Mapping, prefix = ''): [string, string][] {
  return Object.entries(mapping).flatMap(([key, value]): [string, string][] => {
    const name = prefix + key.toLowerCase();
    if (isMapping(value)) return flatten(value, `${name}.`);
    return typeof value === 'string' && value.trim() !== '' ? [[name, value.trim()]] : [];
  });
}

function unreadable(path: string, fault: string): LakewrightError {
  return new LakewrightError('invalid-input', `${path} ${fault}.`, {
    path,
    hint: 'Put each catalog\'s name under "catalog:", and its settings under the name, indented with spaces.',
  });
}

/** Null if the file is absent or sets nothing. Errors quote none of it, as it holds secrets. */
async function readSettings(path: string): Promise<Mapping | null> {
  const bytes = await readFile(path).catch((cause: unknown) => {
    const error = fileError(cause, 'read', path);
    if (error.code === 'not-found' || error.code === 'invalid-input') return null;
    throw error;
  });
  if (!bytes) return null;
  const { document } = await parseYaml(bytes, (fault) => unreadable(path, fault));
  let settings: unknown;
  try {
    settings = document.toJS();
    JSON.stringify(settings);
  } catch {
    throw unreadable(path, 'has an alias that is undefined or circular');
  }
  if (isMapping(settings)) return settings;
  if (!settings) return null;
  throw unreadable(path, 'is not a mapping of settings');
}

function catalogsIn(settings: Mapping, path: string): Map<string, ConfiguredCatalog> {
  const [, section = ''] =
    Object.entries(settings).find(([key]) => key.toLowerCase() === 'catalog') ?? [];
  if (section && !isMapping(section)) throw unreadable(path, 'has no mapping under "catalog"');
  return new Map(
    Object.entries(section ?? {}).map(([name, value]) => [
      name.toLowerCase(),
      { properties: isMapping(value) ? Object.fromEntries(flatten(value)) : {}, source: path },
    ]),
  );
}

async function fromFirstFile(folders: string[]): Promise<Map<string, ConfiguredCatalog>> {
  for (const folder of folders) {
    const path = join(toLocation(folder), FILE_NAME);
    const settings = await readSettings(path);
    if (settings) return catalogsIn(settings, path);
  }
  return new Map();
}

/** The catalogs that PyIceberg would see, by their lower-case names. */
export async function configuredCatalogs(
  env: CatalogProperties,
  workingFolder: string,
): Promise<Map<string, ConfiguredCatalog>> {
  const home = process.platform === 'win32' ? env.USERPROFILE : env.HOME;
  const folders = [env.PYICEBERG_HOME, home, workingFolder];
  const catalogs = await fromFirstFile(folders.filter((folder): folder is string => !!folder));
  const spell = (part: string) => part.replaceAll('__', '.').replaceAll('_', '-');
  for (const [variable, value] of Object.entries(env)) {
    const [, name, key] = VARIABLE.exec(variable.toLowerCase()) ?? [];
    if (!name || !key || !value?.trim()) continue;
    const catalog = catalogs.get(spell(name)) ?? { properties: {}, source: 'Environment' };
    catalog.properties[spell(key)] = value.trim();
    catalogs.set(spell(name), catalog);
  }
  return catalogs;
}
