import {
  BailErrorStrategy,
  CharStreams,
  CommonTokenStream,
  ParseCancellationException,
  PredictionMode,
  Token,
} from 'antlr4ng';
import { SparkSqlLexer as Lexer } from 'dt-sql-parser/dist/lib/spark/SparkSqlLexer.js';
import {
  SparkSqlParser,
  type SelectLiteralColumnNameContext,
  type StatementContext,
} from 'dt-sql-parser/dist/lib/spark/SparkSqlParser.js';
import { cellLanguage, STATEMENT_BREAK } from '../../../expression/syntax/notebooks';
import { LIMITS } from '../../../util/limits';
import { RUN_IT, type Span, type Statement, type StatementBody, type Unreadable } from '../tree';
import { adapt, wordOf } from './dialect';
import { present, SourceText, StatementSource, UnsupportedSyntax } from './source';
import { StatementReader } from './statements';

/** Statements that name no column. */
const NO_COLUMNS =
  /^(SET|RESET|DROP|GRANT|REVOKE|SHOW|DESC|DESCRIBE|REFRESH|VACUUM|UNCACHE|CLEAR|MSCK|ADD|CREATE (SCHEMA|DATABASE|NAMESPACE|CATALOG)) (?!.*\bSELECT\b)|^OPTIMIZE (?!.*\b(WHERE|ZORDER)\b)/;
/** The forms of those that do: `DESCRIBE orders total`, and a partition's values. */
const NAMES_COLUMN =
  /^DESC(RIBE)? (TABLE )?(EXTENDED |FORMATTED )?(?!(TABLE|EXTENDED|FORMATTED|HISTORY|DETAIL|DATABASE|SCHEMA|NAMESPACE|CATALOG|FUNCTION) )\S+( \. \S+)* (?!\. |AS )\S| PARTITION \( /;

function mayNameColumn(tokens: Token[]): boolean {
  const words = `${tokens.map(wordOf).join(' ')} `;
  return !NO_COLUMNS.test(words) || NAMES_COLUMN.test(words);
}

function unreadable(at: Span, message: string, nextStep: string): Unreadable {
  return { kind: 'unreadable', at, message, nextStep };
}

class QueryParser extends SparkSqlParser {
  /** The library would read `sum(total)` as a column `sum` with a list of aliases. */
  override selectLiteralColumnName(): SelectLiteralColumnNameContext {
    return this.selectExpressionColumnName() as unknown as SelectLiteralColumnNameContext;
  }
}

/** The parser's time grows much faster than the depth of brackets. */
function tooDeep(tokens: Token[]): Token | undefined {
  let depth = 0;
  return tokens.find(({ type }) => {
    depth += Number(type === Lexer.LEFT_PAREN) - Number(type === Lexer.RIGHT_PAREN);
    return depth > LIMITS.expressionDepth;
  });
}

class Script {
  readonly #file: SourceText;
  readonly #lexer: Lexer;
  readonly #pieces: Token[][] = [[]];
  readonly #hints = new Map<Token, Token>();
  readonly #end: Token;

  constructor(text: string) {
    this.#file = new SourceText(text);
    this.#lexer = new Lexer(CharStreams.fromString(text));
    this.#lexer.removeErrorListeners();
    let token = this.#lexer.nextToken();
    for (; token.type !== Token.EOF; token = this.#lexer.nextToken()) this.#take(token);
    this.#end = token;
  }

  #take(token: Token): void {
    if (token.type === Lexer.WHITE_SPACE) return;
    const [text, piece] = [token.text ?? '', present(this.#pieces.at(-1))];
    const last = piece.at(-1);
    // A comment that is never closed swallows the queries after it, so the parser must meet it.
    if (token.type === Lexer.BRACKETED_COMMENT && !text.endsWith('*/'))
      Object.assign(token, { type: Lexer.UNRECOGNIZED, channel: Token.DEFAULT_CHANNEL });
    if (token.type === Lexer.SEMICOLON || STATEMENT_BREAK.test(text)) this.#pieces.push([]);
    else if (token.channel === Token.DEFAULT_CHANNEL && text.trim() !== '') piece.push(token);
    else if (last && text.startsWith('/*+')) this.#hints.set(last, token);
  }

  *statements(): Generator<Statement> {
    const file = this.#file;
    const jinja = this.#pieces
      .flat()
      .find((token) => token.text === '{' && /[{%#]/.test(file.text.charAt(file.span(token).end)));
    if (jinja) {
      const { start } = file.span(jinja);
      const at = { start, end: start + 2 };
      const nextStep = 'Run dbt compile, and check the folder that holds target/compiled.';
      const body = unreadable(at, 'This is a Jinja template, and not yet SQL.', nextStep);
      yield { start: 0, end: file.text.length, body, namespace: [], tables: [] };
      return;
    }
    let namespace: string[] = [];
    for (const tokens of this.#pieces) {
      const [first, second, third] = tokens;
      if (!first || !mayNameColumn(tokens)) continue;
      if (wordOf(first) !== 'USE') {
        const source = new StatementSource(file, adapt(tokens), this.#hints);
        const body = this.#read(tokens, source);
        if (body)
          yield { ...file.span(first, tokens.at(-1)), body, namespace, tables: source.tables };
      } else if (!third || wordOf(second) !== 'CATALOG') {
        const hasKeyword = third && /^(SCHEMA|DATABASE|NAMESPACE)$/.test(wordOf(second));
        namespace = file.names(tokens.slice(hasKeyword ? 2 : 1)).map(({ text }) => text);
      }
    }
  }

  #read(tokens: Token[], source: StatementSource): StatementBody | undefined {
    const file = this.#file;
    const whole = file.span(present(tokens[0]), tokens.at(-1));
    const language = cellLanguage(file.slice(whole));
    if (language) return unreadable(whole, `A ${language} cell is not SQL.`, RUN_IT);
    const variable = tokens.find(({ text }) => text === '$');
    if (variable) {
      const nextStep = 'Check a copy of the file with its variables filled in.';
      return unreadable(file.span(variable), 'A variable has no value here.', nextStep);
    }
    const nested = (at: Token) =>
      unreadable(file.span(at), 'It is nested too deeply to read.', RUN_IT);
    const deep = tooDeep(tokens);
    if (deep) return nested(deep);
    try {
      // SLL is several times as fast, and where it succeeds LL gives the same tree.
      let tree = this.#parse(tokens, PredictionMode.SLL);
      if ('type' in tree) tree = this.#parse(tokens, PredictionMode.LL);
      if ('type' in tree) return this.#unparsed(tree);
      const body = new StatementReader(source).statement(tree);
      const [misplaced] = [...source.hidden.suffixes.keys(), ...source.hidden.exceptions.keys()];
      return body && misplaced ? this.#unparsed(misplaced) : body;
    } catch (error) {
      if (error instanceof UnsupportedSyntax) return error.statement;
      if (!(error instanceof RangeError)) throw error;
      return nested(present(tokens[0]));
    }
  }

  /** The tree, or else the furthest token that the parser looked at. */
  #parse(tokens: Token[], mode: number): StatementContext | Token {
    let taken = 0;
    this.#lexer.nextToken = () => tokens[taken++] ?? this.#end;
    const stream = new CommonTokenStream(this.#lexer);
    const parser = new QueryParser(stream);
    parser.removeErrorListeners();
    parser.errorHandler = new BailErrorStrategy();
    parser.interpreter.predictionMode = mode;
    try {
      const tree = parser.statement();
      if (stream.LA(1) === Token.EOF) return tree;
    } catch (error) {
      if (!(error instanceof ParseCancellationException)) throw error;
    }
    return present(tokens[taken - 1] ?? tokens.at(-1));
  }

  #unparsed(token: Token): Unreadable {
    const near = /.{0,30}/.exec(token.text ?? '')?.[0] ?? '';
    return unreadable(
      this.#file.span(token),
      `This cannot be read as Spark SQL, near "${near}".`,
      'Correct it or, if Spark accepts it, run it on a copy of the migrated tables.',
    );
  }
}

/** The statements of a file that could name a table's columns. */
export function readScript(text: string): Iterable<Statement> {
  return new Script(text).statements();
}
