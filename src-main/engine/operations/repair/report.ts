import type { Finding } from '../../../contract/doctor';
import { effectText } from '../../../contract/doctor-text';
import type { Plan } from '../../../contract/plans';
import { PRODUCT_VERSION } from '../../../contract/product';
import type { ReportSection } from '../../../contract/report';
import { count } from '../../../contract/text';
import type { JournalStep } from './journal';

function tableSection(title: string, headings: string[], rows: string[][] = []): ReportSection[] {
  return rows.length === 0 ? [] : [{ title, table: { headings, rows } }];
}

function listSection(title: string, items: string[], isNumbered = false): ReportSection[] {
  return items.length === 0 ? [] : [{ title, items, isNumbered }];
}

function findingSection(title: string, findings: Finding[]): ReportSection[] {
  return tableSection(
    title,
    ['Code', 'File', 'Rows', 'Evidence', 'Affects'],
    findings.map(({ code, path, rows, title, evidence, affects = [] }) => [
      code,
      path,
      count(rows),
      [`${title}.`, ...evidence].join(' '),
      affects.map(effectText).join(' '),
    ]),
  );
}

function stepText(step: JournalStep): string {
  if (step.kind === 'publish') return step.summary;
  if (step.before === null) return `Write ${step.path}.`;
  return `${step.after === null ? 'Set aside' : 'Replace'} ${step.path}, keeping it as before/${step.copy}.`;
}

/** What is known before the first step is taken. */
export function reportOpening(
  plan: Plan,
  startedAt: string,
  findings: Finding[],
  steps: JournalStep[],
): ReportSection[] {
  const { table: target, effect, repair, risks } = plan;
  const facts = [
    `Table: ${target.address.table}${target.address.catalog ? ` in ${target.address.catalog}` : ''}`,
    `Version: ${plan.baseVersion ?? 'none'}`,
    `Started: ${startedAt}, by Lakewright ${PRODUCT_VERSION}`,
    `Grade: ${repair?.grade ?? 'lossless'}`,
    `Rows: ${count(effect.before.rows)} before, ${count(effect.after.rows)} after`,
  ];
  const fixes = repair?.fixes.map(({ grade, path, summary }) => [grade, path, summary]);
  const adopted = repair?.adopted.map(({ path, rows, reason }) => [path, count(rows), reason]);
  const losses = repair?.losses.map(({ path, rows }) => [path, count(rows)]);
  const accepted = risks.map(({ message }) => message);
  return [
    { title: `Incident report: ${plan.title}`, text: plan.summary, items: facts },
    ...findingSection('What was found', findings),
    ...tableSection('Repairs', ['Grade', 'File', 'Repair'], fixes),
    ...tableSection('Files adopted', ['File', 'Rows', 'Why'], adopted),
    ...tableSection('Rows given up', ['File', 'Rows'], losses),
    ...listSection('Risks accepted', accepted),
    ...listSection('Steps', steps.map(stepText), true),
  ];
}

export function reportClosing(
  title: string,
  at: string,
  outcome: string,
  remaining: Finding[] = [],
): ReportSection[] {
  return [
    { title, text: `${at}: ${outcome}` },
    ...findingSection('Damage that remains', remaining),
  ];
}
