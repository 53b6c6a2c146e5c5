import { LakewrightError } from '../../../contract/errors';
import type { CreationIntent } from '../../../contract/imports';
import type { Risk } from '../../../contract/plans';
import type { FormatName, TableAddress, Totals } from '../../../contract/tables';
import type { PlanWork } from '../../../contract/work';
import type { CommitOutcome } from '../../model/change';
import type { Task } from '../../model/context';
import type { Blueprint, TableDraft } from '../../model/creation';
import type { Tables } from '../tables';

/** Lies in a new table's folder from before its first data file until after its first commit. */
export const UNFINISHED_MARK = '_lakewright_creating';

/** Where a table is to be. A path in the address is absolute. */
export interface Site {
  tables: Tables;
  address: TableAddress;
  name: string;
  task: Task;
}

/** An intent to make a table, worked out. */
export interface Founding {
  intent: CreationIntent;
  title: string;
  summary: string;
  draft: TableDraft;
  partitioning: string[];
  totals: Totals;
  work: PlanWork;
  risks: Risk[];
  /** Changes whenever the rows do. */
  fingerprint: string[];
  commit(task: Task): Promise<CommitOutcome>;
}

export function draftAt(
  { tables, address }: Site,
  name: FormatName,
  blueprint: Blueprint,
): TableDraft {
  const format = tables.formats.find((candidate) => candidate.name === name);
  if (format) return format.draft(address, blueprint);
  throw new LakewrightError('unsupported', `Lakewright cannot create ${name} tables.`);
}
