import { actionLines, parseActions, type Actions } from './actions';
import { actionKey } from './paths';

/**
 * Some writers merely join commits together, newest first. Such a file does not say which of two
 * actions on one thing is the later, so only its commits can be trusted.
 */
export function parseCompaction(root: string, bytes: Uint8Array): Actions {
  const actions = parseActions(bytes);
  const subjects = [
    ...[...actions.adds, ...actions.removes].map((file) => `the file ${actionKey(root, file)}`),
    ...actions.transactions.map(({ appId }) => `the application ${appId}`),
    ...actions.domains.map(({ domain }) => `the domain ${domain}`),
    ...[...actionLines(bytes)]
      .flat()
      .flatMap((line) => /^\s*\{\s*"(metaData|protocol)"\s*:\s*\{/.exec(line)?.[1] ?? []),
  ];
  const seen = new Set<string>();
  for (const subject of subjects) {
    if (seen.has(subject)) throw new Error(`it has two actions for ${subject}`);
    seen.add(subject);
  }
  return actions;
}
