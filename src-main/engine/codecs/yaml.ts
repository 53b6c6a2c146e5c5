import type { Document } from 'yaml';
import { decodeUserText } from './user-text';

export interface ParsedYaml {
  document: Document.Parsed;
  /** The line of the key or item at a path, or else of the nearest one that leads to it. */
  lineAt: (path: (string | number)[]) => number;
}

/** Pasted code fences and no-break spaces, which YAML misreads or reports obscurely. */
function pastedFault(text: string): string | undefined {
  for (const [index, line] of text.split('\n').entries()) {
    if (line.startsWith('```')) return `has a code fence on line ${index + 1}`;
    if (/^(?:[ -]*|[^#:]+:)\u00a0/.test(line))
      return `has a no-break space in place of a space on line ${index + 1}`;
  }
  return undefined;
}

/**
 * Every value is text, so that 007 and 3.10 stay as they are. `unreadable` is given the fault as
 * the end of a sentence about the file, which quotes none of it.
 */
export async function parseYaml(
  bytes: Uint8Array,
  unreadable: (fault: string) => Error,
): Promise<ParsedYaml> {
  const text = decodeUserText(bytes).replace(/\r\n?/g, '\n');
  const pasted = text.includes('\ufffd') ? 'is not UTF-8 text' : pastedFault(text);
  if (pasted) throw unreadable(pasted);
  const yaml = await import('yaml');
  const lines = new yaml.LineCounter();
  const document = yaml.parseDocument(text, {
    schema: 'failsafe',
    merge: true,
    lineCounter: lines,
  });
  const [error] = document.errors;
  if (error) {
    const fault = error.code.toLowerCase().replaceAll('_', ' ');
    throw unreadable(`is not valid YAML at line ${error.linePos?.[0].line ?? 1}: ${fault}`);
  }
  const lineAt: ParsedYaml['lineAt'] = (path) => {
    if (path.length === 0) return 1;
    const [above, last] = [path.slice(0, -1), path.at(-1)];
    const parent = document.getIn(above, true);
    const node = yaml.isMap(parent)
      ? parent.items.find(({ key }) => yaml.isScalar(key) && key.value === last)?.key
      : document.getIn(path, true);
    return yaml.isNode(node) && node.range ? lines.linePos(node.range[0]).line : lineAt(above);
  };
  return { document, lineAt };
}
