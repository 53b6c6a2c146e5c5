import type { EngineContext } from '../../context';
import type { Catalog } from './catalog';
import type { CatalogProperties } from './uri';

/** A catalog's parsed settings. Making one makes no connection. */
export interface CatalogDefinition {
  /** Without secrets. It stands for the catalog in addresses, where the catalog has no name. */
  uri: string;
  open(context: EngineContext, reference: string): Catalog;
}

/** One kind of catalog. `registry/kinds.ts` lists them. */
export interface CatalogKind {
  /** As `type` gives it in `.pyiceberg.yaml`, and as listings show it. */
  name: string;
  title: string;
  /** The URI schemes that choose this kind. */
  schemes: string[];
  /** Takes settings under PyIceberg's names, and `catalog` for the name in a SQL catalog's rows. */
  define(properties: CatalogProperties, env: CatalogProperties): CatalogDefinition;
}
