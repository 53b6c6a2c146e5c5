import { SvelteMap } from 'svelte/reactivity';
import { toErrorData, type ErrorData } from '../../../src-main/contract/errors';
import type { MetadataNode, MetadataPage } from '../../../src-main/contract/history';

export const METADATA_PAGE = 200;

interface Level extends MetadataPage {
  state: 'ready' | 'loading' | ErrorData;
}

export type MetadataRow = { key: string; depth: number } & (
  | { node: MetadataNode; open: boolean | undefined }
  /** Stands for the children that have not been loaded. */
  | { node: null; parent: string | undefined; level: Level }
);

type LoadLevel = (parent: string | undefined, offset: number) => Promise<MetadataPage>;

/** A tree of which only the open levels are held, each loaded a page at a time. */
export class MetadataLevels {
  readonly #open = new SvelteMap<string | undefined, Level>();
  readonly #load: LoadLevel;

  constructor(root: MetadataPage, load: LoadLevel) {
    this.#load = load;
    this.#open.set(undefined, { ...root, state: 'ready' });
  }

  rows(parent?: string, depth = 0, above = ''): MetadataRow[] {
    const level = this.#open.get(parent);
    if (!level) return [];
    const rows = level.nodes.flatMap((node, index): MetadataRow[] => {
      const key = `${above}/${index}`;
      const open = node.hasChildren ? this.#open.has(node.id) : undefined;
      return [{ key, depth, node, open }, ...(open ? this.rows(node.id, depth + 1, key) : [])];
    });
    const isWhole = level.state === 'ready' && level.nodes.length >= level.total;
    return isWhole ? rows : [...rows, { key: `${above}/more`, depth, node: null, parent, level }];
  }

  close(id: string): void {
    this.#open.delete(id);
  }

  /** Opens a node, or loads the next page of an open one. */
  async extend(parent: string | undefined): Promise<void> {
    const held = this.#open.get(parent);
    if (held?.state === 'loading') return;
    const loading: Level = { nodes: [], total: 0, ...held, state: 'loading' };
    this.#open.set(parent, loading);
    const loaded = await this.#load(parent, loading.nodes.length).then(
      ({ nodes, total }): Level => ({ nodes: [...loading.nodes, ...nodes], total, state: 'ready' }),
      (error: unknown): Level => ({ ...loading, state: toErrorData(error) }),
    );
    if (this.#open.get(parent) === loading) this.#open.set(parent, loaded);
  }
}
