import { LakewrightError } from '../../../contract/errors';

export interface TableIdentifier {
  namespace: string[];
  name: string;
}

const PART = /(?:`((?:[^`]|``)+)`|([^.`][^.]*))(?:\.(?!$)|$)/gy;

/** Reads `namespace.name`. A part that holds a dot goes in backticks, as in Spark. */
export function parseIdentifier(text: string): TableIdentifier {
  const matches = [...text.matchAll(PART)];
  const namespace = matches.map(([, quoted, plain = '']) => quoted?.replaceAll('``', '`') ?? plain);
  const name = namespace.pop();
  if (name === undefined || matches.map(([whole]) => whole).join('') !== text) {
    throw new LakewrightError('invalid-input', `"${text}" is not a table name.`, {
      hint: 'With a catalog, write namespace.name. Put a part that holds a dot in backticks.',
    });
  }
  return { namespace, name };
}

export function formatNamespace(parts: string[]): string {
  return parts
    .map((part) => (/^`|\./.test(part) ? `\`${part.replaceAll('`', '``')}\`` : part))
    .join('.');
}

export function formatIdentifier({ namespace, name }: TableIdentifier): string {
  return formatNamespace([...namespace, name]);
}
