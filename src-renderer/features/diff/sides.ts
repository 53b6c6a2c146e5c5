import type { TableInfo } from '../../../src-main/contract/tables';

export interface ComparedSide {
  /** What to compare. */
  at: string | null;
  /** The version whose rows it has. */
  version: string | null;
  /** As text, where the schema has changed since that version. */
  laterSchema?: string;
}

/**
 * Refs and times become versions, so that every part of a diff reads the same two. But a schema
 * can change without a version, and then only the name of a branch leads to it.
 */
export async function sideOf(
  at: string,
  infoAt: (at: string) => Promise<TableInfo>,
): Promise<ComparedSide> {
  const { version, refs, columns } = await infoAt(at);
  const isBranch = refs.some(({ name, kind }) => name === at && kind === 'branch');
  if (version === null || !isBranch) return { at: version, version };
  const schema = JSON.stringify(columns);
  const isAsWritten = schema === JSON.stringify((await infoAt(version)).columns);
  return isAsWritten ? { at: version, version } : { at, version, laterSchema: schema };
}
