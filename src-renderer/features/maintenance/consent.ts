import { versionsWith } from '../../../src-main/contract/maintenance';
import type { Plan } from '../../../src-main/contract/plans';
import { plural } from '../../../src-main/contract/text';

/** What the user must affirm before a clean-up. Each plan asks anew. */
export function cleanupConsent({ cleanup }: Plan): string | undefined {
  if (!cleanup) return undefined;
  const lost = versionsWith('lost', cleanup.versions);
  const versions = lost > 0 ? ` and ${plural(lost, cleanup.versionNoun)}` : '';
  return `I understand that ${plural(cleanup.files, 'file')}${versions} will be gone for good.`;
}
