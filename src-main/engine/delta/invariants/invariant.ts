import type { EngineEffect, FindingCode, Grade } from '../../../contract/doctor';
import type { Risk } from '../../../contract/plans';

/** What would make an invariant hold again. */
export interface Repair<Changes> {
  grade: Grade;
  /** One imperative sentence. */
  summary: string;
  risks?: Risk[];
  changes: Changes;
}

/** A rule that a Delta log must keep. The doctor reports a breach, and the writer refuses one. */
export interface Invariant<Subject> {
  code: FindingCode;
  /** The headline of a breach. */
  title: string;
  /** Sections of PROTOCOL.md (§), classes of Delta's Spark source, and delta-kernel-rs modules. */
  source: string;
  affects: EngineEffect[];
  /** Set where no mainstream engine fails, misreads the table or corrupts it. */
  isAdvice?: true;
  /** Set where the protocol allows what an engine fails on. The writer carries it over. */
  isLegal?: true;
  /** What to do where there is no repair. */
  hint?: string;
  /** A sentence for each breach. `false` stands for none, so that a list can be conditional. */
  breaches(subject: Subject): (string | false)[];
}

export function breachesOf<Subject>(invariant: Invariant<Subject>, subject: Subject): string[] {
  return invariant.breaches(subject).filter((breach) => breach !== false);
}

export const spark = (effect: string): EngineEffect => ({ engines: ['Spark'], effect });
export const deltaRs = (effect: string): EngineEffect => ({ engines: ['delta-rs'], effect });
export const both = (effect: string): EngineEffect => ({ engines: ['Spark', 'delta-rs'], effect });
export const everyEngine = (effect: string): EngineEffect => ({
  engines: ['Spark', 'delta-rs', 'Lakewright'],
  effect,
});

export const CANNOT_OPEN = 'Cannot open the table.';
export const CANNOT_READ = 'Cannot read the rows.';
export const CANNOT_WRITE = 'Cannot write to the table.';
