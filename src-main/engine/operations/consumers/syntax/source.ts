import { ParserRuleContext, TerminalNode, type Token } from 'antlr4ng';
import { RUN_IT, type Name, type Span, type TableName, type Unreadable } from '../tree';
import type { HiddenSyntax } from './dialect';

type Node = ParserRuleContext | Token;

/** Thrown for valid syntax that the binder has no rule for. */
export class UnsupportedSyntax extends Error {
  readonly statement: Unreadable;

  constructor(what: string, at: Span) {
    super(`${what} cannot be analysed.`);

    this.statement = { kind: 'unreadable', at, message: this.message, nextStep: RUN_IT };
  }
}

export function present<T>(node: T | null | undefined): T {
  if (node === null || node === undefined) throw new Error('The parse tree lacks a node.');
  return node;
}

export function tokensOf(node: unknown): Token[] {
  if (node instanceof TerminalNode) return [node.symbol];
  return node instanceof ParserRuleContext ? (node.children ?? []).flatMap(tokensOf) : [];
}

/** A file's text. The lexer counts code points, where JavaScript counts UTF-16 units. */
export class SourceText {
  readonly #offsets: number[] | undefined;

  constructor(readonly text: string) {
    if (/[\u{10000}-\u{10ffff}]/u.test(text))
      this.#offsets = [...Array.from(text.matchAll(/[^]/gu), ({ index }) => index), text.length];
  }

  span(first: Node, last: Node = first): Span {
    const start = present(first instanceof ParserRuleContext ? first.start : first).start;
    const end = present(last instanceof ParserRuleContext ? last.stop : last).stop + 1;
    return { start: this.#offsets?.[start] ?? start, end: this.#offsets?.[end] ?? end };
  }

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  /** The names in a dotted path or a list. */
  names(node: ParserRuleContext | Token[] | null | undefined): Name[] {
    return (Array.isArray(node) ? node : tokensOf(node))
      .filter(({ text }) => !/^[.,()]$/.test(text ?? ''))
      .map((token) => {
        const written = token.text ?? '';
        const text = written.startsWith('`') ? written.slice(1, -1).replaceAll('``', '`') : written;
        return { text, ...this.span(token) };
      });
  }
}

/** One statement's tokens, while its parse tree is being read. */
export class StatementSource {
  readonly tables: TableName[] = [];

  constructor(
    readonly file: SourceText,
    readonly hidden: HiddenSyntax,
    /** Each hint comment, by the token before it. */
    readonly hints: Map<Token, Token>,
  ) {}

  unsupported(what: string, node: Node): UnsupportedSyntax {
    return new UnsupportedSyntax(what, this.file.span(node));
  }

  qualifiedName(node: ParserRuleContext): TableName {
    const tokens = tokensOf(node);
    if (tokens.some(({ text }) => text === '(')) throw this.unsupported('IDENTIFIER(…)', node);
    const catalog = this.hidden.catalogs.get(present(node.start));
    const names = this.file.names(catalog ? [catalog, ...tokens] : tokens);
    return { parts: names.map(({ text }) => text), ...this.file.span(catalog ?? node, node) };
  }

  /** A name that the statement reads or writes. */
  table(node: ParserRuleContext): TableName {
    const name = this.qualifiedName(node);
    this.tables.push(name);
    return name;
  }
}
