import type { Intent } from '../../../src-main/contract/intents';
import { equalKeys, UPSERT } from '../../../src-main/contract/row-changes';
import type { RowSource } from '../../../src-main/contract/sources';
import { quotedName } from '../../../src-main/contract/spark-quoting';

export type FormKind = 'delete' | 'update' | 'merge' | 'deduplicate';

/** A clause may run over several lines. */
const CLAUSE_BREAK = /\n\s*(?=WHEN\s+(?:NOT\s+)?MATCHED\b)/i;

/** What has been typed into the form of a row change. It outlasts a review that is cancelled. */
export class RowDraft {
  where: string;
  assignments: { column: string; value: string }[];
  keys = $state.raw<string[]>([]);
  keepEnd = $state<'highest' | 'lowest'>('highest');
  keepColumn = $state('');
  source = $state.raw<RowSource>({ files: [] });
  matchBy = $state<'keys' | 'condition'>('keys');
  on = $state('');
  clauses = $state(UPSERT.map((clause) => `WHEN ${clause}`).join('\n'));

  constructor(
    readonly kind: FormKind,
    where: string,
    column: string,
  ) {
    this.where = $state(where);
    this.assignments = $state([{ column, value: '' }]);
  }

  /** The intent, or else what it still lacks. */
  get outcome(): Intent | string {
    const [{ kind, keys, source }, where] = [this, this.where.trim()];
    if (kind === 'deduplicate') {
      const keep =
        this.keepColumn && keys.length > 0
          ? { end: this.keepEnd, column: this.keepColumn }
          : undefined;
      return { kind, keys, ...(keep && { keep }), ...(where && { where }) };
    }
    if (kind === 'merge') {
      const on = this.matchBy === 'keys' ? equalKeys(keys) : this.on.trim();
      const clauses = this.clauses.trim().split(CLAUSE_BREAK);
      if (source.files.length === 0) return 'Add a file first.';
      if (on === '') return 'Say how rows match first.';
      return clauses[0] ? { kind, source, on, clauses } : 'Write a WHEN clause first.';
    }
    if (where === '') return 'Write a condition first. For every row, write true.';
    if (kind === 'delete') return { kind, where };
    if (this.assignments.some(({ value }) => value.trim() === ''))
      return 'Give each column a value first.';
    const set = this.assignments.map(
      ({ column, value }) => `${quotedName(column)} = ${value.trim()}`,
    );
    return { kind, set, where };
  }
}
