import type { Finding } from '../../../contract/doctor';
import type { Plan } from '../../../contract/plans';
import { PRODUCT_VERSION } from '../../../contract/product';
import { count } from '../../../contract/text';
import { escaped, markdownTable } from '../markdown';
import type { JournalStep } from './journal';

const bullets = (items: string[]) => items.map((item) => `- ${escaped(item)}`);

function section(title: string, lines: string[]): string {
  return lines.length === 0 ? '' : `\n## ${title}\n\n${lines.join('\n')}\n`;
}

function findingRows(findings: Finding[]): string[] {
  return markdownTable(
    ['Code', 'File', 'Rows', 'Evidence'],
    findings.map(({ code, path, rows, title, evidence }) => [
      code,
      path,
      count(rows),
      [`${title}.`, ...evidence].join(' '),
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
): string {
  const { table: target, effect, repair, risks } = plan;
  const facts = bullets([
    `Table: ${target.address.table}${target.address.catalog ? ` in ${target.address.catalog}` : ''}`,
    `Version: ${plan.baseVersion ?? 'none'}`,
    `Started: ${startedAt}, by Lakewright ${PRODUCT_VERSION}`,
    `Grade: ${repair?.grade ?? 'lossless'}`,
    `Rows: ${count(effect.before.rows)} before, ${count(effect.after.rows)} after`,
  ]);
  const fixes = repair?.fixes.map(({ grade, path, summary }) => [grade, path, summary]);
  const adopted = repair?.adopted.map(({ path, rows, reason }) => [path, count(rows), reason]);
  const losses = repair?.losses.map(({ path, rows }) => [path, count(rows)]);
  return [
    `# Incident report: ${escaped(plan.title)}\n\n${escaped(plan.summary)}\n\n${facts.join('\n')}\n`,
    section('What was found', findingRows(findings)),
    section('Repairs', markdownTable(['Grade', 'File', 'Repair'], fixes ?? [])),
    section('Files adopted', markdownTable(['File', 'Rows', 'Why'], adopted ?? [])),
    section('Rows given up', markdownTable(['File', 'Rows'], losses ?? [])),
    section('Risks accepted', bullets(risks.map(({ message }) => message))),
    section(
      'Steps',
      steps.map((step, index) => `${index + 1}. ${escaped(stepText(step))}`),
    ),
  ].join('');
}

export function reportClosing(
  title: string,
  at: string,
  outcome: string,
  remaining: Finding[] = [],
): string {
  return (
    section(title, [`${at}: ${escaped(outcome)}`]) +
    section('Damage that remains', findingRows(remaining))
  );
}
