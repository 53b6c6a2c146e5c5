export interface JsonToken {
  kind: 'key' | 'string' | 'number' | 'literal' | 'plain';
  text: string;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/gs;

function kindOf(token: string, next: string | undefined): JsonToken['kind'] {
  if (token.startsWith('"')) return next === ':' ? 'key' : 'string';
  if (/^-?\d/.test(token)) return 'number';
  return /^\w/.test(token) ? 'literal' : 'plain';
}

/** Indents JSON without parsing it, so every digit, repeated key and escape stays as written. */
export function indentJson(json: string): JsonToken[] {
  let depth = 0;
  const newLine = (step: number) => `\n${'  '.repeat((depth = Math.max(0, depth + step)))}`;
  const spaced = (token: string): string => {
    if (token === '{' || token === '[') return token + newLine(1);
    if (token === '}' || token === ']') return newLine(-1) + token;
    if (token === ',') return token + newLine(0);
    return token === ':' ? ': ' : token;
  };
  const tokens = json.match(TOKEN) ?? [];
  return tokens.map((token, index) => ({
    kind: kindOf(token, tokens[index + 1]),
    text: spaced(token),
  }));
}
