/** Text that means something to SQL, HTML, a terminal, a shell, a path or JavaScript. */
export const HOSTILE = [
  ...["it's", 'say "so"', 'back`tick', 'back\\slash\\', "'); DROP TABLE t; --", '/* $1 ? ${a} $&'],
  ...['<img src=x onerror="document.title=1">', '</td>&amp;|', 'two\nor\r\nthree', 'nul\0byte'],
  ...['\x1b[2J\x1b]0;title\x07\x9b1m', '\u202eevil\u2066', '__proto__', 'constructor', 'toJSON'],
  ...['*[a]?{b,c}', '100%', '%2F%00', '../up/', '..', 'a.b', 'k=v', '=1+1', '@SUM(A1)'],
  ...['null', 'c0', '__duckdb_field_id', 'file_row_number', '0', '😀', 'long'.repeat(300)],
];

/** What a folder on Linux or macOS may be called. */
export const HOSTILE_FOLDER = 'it\'s "a" `t` *[a]?{b} 100%25 <b>#k=v;$1\n\x1b[2J\u202e';

export const backticked = (name: string) => `\`${name.replaceAll('`', '``')}\``;
