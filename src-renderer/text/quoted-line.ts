interface QuotedLine {
  before: string;
  fault: string;
  after: string;
}

const QUOTED = /\n(LINE \d+: [^\n]*)\n( *)(\^+)\s*$/;

/**
 * DuckDB ends an error with the query's line, and carets under the fault. Those line up only in a
 * terminal, so the window marks the fault itself.
 */
export function withQuotedLine(text: string): { message: string; line?: QuotedLine } {
  const match = QUOTED.exec(text);
  if (!match) return { message: text };
  const [, line = '', indent = '', carets = ''] = match;
  const [start, end] = [indent.length, indent.length + carets.length];
  return {
    message: text.slice(0, match.index).trimEnd(),
    line: { before: line.slice(0, start), fault: line.slice(start, end), after: line.slice(end) },
  };
}
