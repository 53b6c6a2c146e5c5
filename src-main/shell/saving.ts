import type { Call } from '../contract/methods';
import type { TableAddress } from '../contract/tables';
import type { SavedFile, ShellHandlers } from '../contract/transport/shell-methods';

/** Table names are anybody's text, so only letters, digits and a few marks reach a file name. */
function fileName(stem: string, extension: string): string {
  const plain = stem.replace(/[^\p{L}\p{N}_-]+/gu, '-');
  return `${Array.from(plain).slice(0, 60).join('')}.${extension}`;
}

function stemOf(address: TableAddress, detail: string | undefined): string {
  const table = address.table.split(/[\\/]/).findLast(Boolean) ?? 'table';
  return detail ? `${table}-${detail}` : table;
}

/** Has `write` make a file, where a dialog with that title says or else as a download. */
export type Save = (
  name: string,
  write: (path: string) => Promise<unknown>,
  title: string,
) => Promise<SavedFile | null>;

export function savingHandlers(call: Call, save: Save): ShellHandlers {
  return {
    'shell.saveText'({ name: suggested, text }) {
      const dot = suggested.lastIndexOf('.');
      const name = fileName(suggested.slice(0, dot), suggested.slice(dot + 1));
      return save(name, (path) => call('text.save', { text, path }), 'Save');
    },
    'shell.exportRows'(request, options) {
      const name = fileName(stemOf(request.address, request.at), request.format);
      return save(name, (path) => call('rows.export', { request, path }, options), 'Export Rows');
    },
    'shell.savePlan'({ address, plan }) {
      const name = fileName(stemOf(address, 'plan'), 'json');
      return save(name, (path) => call('plan.save', { address, plan, path }), 'Save Plan');
    },
  };
}
