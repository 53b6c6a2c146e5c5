import { invalidInput, LakewrightError } from '../../../contract/errors';
import type { FormatName, TableAddress } from '../../../contract/tables';
import { Cache } from '../../util/cache';
import type { CatalogListing } from './catalog';
import { formatIdentifier, type TableIdentifier } from './identifier';

const KEPT_POINTERS = 16;

/** A table is opened anew for every request, and its pointer holds the metadata last read. */
export function pointerCache<Pointer>(): Cache<Pointer> {
  return new Cache(KEPT_POINTERS);
}

export function addressOf(catalog: string, identifier: TableIdentifier): TableAddress {
  return { table: formatIdentifier(identifier), catalog };
}

export function listedTable(
  catalog: string,
  identifier: TableIdentifier,
  location: string | null,
  format: FormatName = 'iceberg',
): CatalogListing['tables'][number] {
  const { name, namespace: parents } = identifier;
  return { address: addressOf(catalog, identifier), name, parents, format, location };
}

export function sortListing({ namespaces, tables, problems }: CatalogListing): CatalogListing {
  return {
    namespaces: namespaces.toSorted((a, b) => a.join('.').localeCompare(b.join('.'))),
    tables: tables.toSorted((a, b) => a.address.table.localeCompare(b.address.table)),
    problems,
  };
}

export function noSuchTable(catalog: string, identifier: TableIdentifier): LakewrightError {
  const name = formatIdentifier(identifier);
  return new LakewrightError('not-found', `The catalog ${catalog} has no table ${name}.`, {
    hint: "Write the name as namespace.name; case matters. List the catalog's tables to see them.",
  });
}

export function nameTaken(catalog: string, identifier: TableIdentifier): LakewrightError {
  const name = formatIdentifier(identifier);
  return invalidInput(`The catalog ${catalog} already has ${name}.`, 'Choose another name.');
}

/** The identifier's parts as folder names, none of which leads out of the warehouse. */
export function folderNames({ namespace, name }: TableIdentifier): string[] {
  const parts = [...namespace, name];
  const unfit = parts.find((part) => /^\.{0,2}$|[/\\]/.test(part));
  if (unfit === undefined) return parts;
  throw new LakewrightError('invalid-input', `"${unfit}" cannot be the name of a folder.`, {
    hint: 'Choose a name without slashes.',
  });
}
