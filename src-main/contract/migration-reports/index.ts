import { githubReport } from './github';
import { junitReport } from './junit';
import { markdownReport } from './markdown';

/** A review as text for CI. Each has row values only if the review was asked for them. */
export const MIGRATION_REPORTS = {
  markdown: markdownReport,
  github: githubReport,
  junit: junitReport,
};
export type ReportFormat = keyof typeof MIGRATION_REPORTS;
