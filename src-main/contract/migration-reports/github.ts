import { fails, type MigrationReview } from '../migrations';
import { showUnseen } from '../text';
import { conclusion, entriesOf, plainLines, type ReportPaths } from './entries';

/** No text may end its line, since the runner would take the next one for a command. */
const data = (text: string) => showUnseen(text, {}).replaceAll('%', '%25');
const property = (text: string) => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C');

/** Workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function githubReport(review: MigrationReview, paths: ReportPaths): string {
  const entries = entriesOf(review, paths);
  const commands = entries.map((entry) => {
    const { file, line, column: col, rule: title, severity } = entry;
    const level = fails(entry) ? 'error' : severity === 'warning' ? 'warning' : 'notice';
    const properties = Object.entries({ file, line, col, title }).flatMap(([key, value]) =>
      value === null ? [] : `${key}=${property(String(value))}`,
    );
    return `::${level} ${properties.join(',')}::${plainLines(review, entry).map(data).join('%0A')}`;
  });
  return [...commands, conclusion(review, entries), ''].join('\n');
}
