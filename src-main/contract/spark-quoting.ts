/** Quoting for names and text from a table, so that they cannot inject Spark SQL. */

/** Words that begin an expression, or that a clause of ALTER TABLE may have in a name's place. */
const KEYWORD =
  /^(and|or|not|null|true|false|case|when|then|else|end|in|is|like|between|div|select|from|interval|default|current_\w+|columns?|constraint|partition|if|first|after)$/i;
const ESCAPES: Partial<Record<string, string>> = { '\n': '\\n', '\r': '\\r' };

export function quotedName(name: string): string {
  const isPlain = /^[a-z_]\w*$/i.test(name) && !KEYWORD.test(name);
  return isPlain ? name : `\`${name.replaceAll('`', '``')}\``;
}

export function quotedPath(names: string[]): string {
  return names.map(quotedName).join('.');
}

/** `$` is escaped as well, since Spark substitutes `${name}` even inside strings. */
export function quotedText(text: string): string {
  const escaped = text
    .replace(/['\\]/g, '\\$&')
    .replace(
      /\p{Cc}|\$(?=\{)/gu,
      (found) => ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  return `'${escaped}'`;
}
