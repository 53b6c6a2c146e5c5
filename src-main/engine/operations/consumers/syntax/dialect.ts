import { Token } from 'antlr4ng';
import { SparkSqlLexer as Lexer } from 'dt-sql-parser/dist/lib/spark/SparkSqlLexer.js';

/**
 * The library's grammar is Spark 3.5's, loosened for editors. Tokens are retyped where it would
 * misread them, and later syntax is hidden from it and noted on the token beside it.
 */
export interface HiddenSyntax {
  /** `::type`, `:path` and `COLLATE name`, by the token before them. */
  suffixes: Map<Token, Token[][]>;
  /** The list in `* EXCEPT (…)`, by its star. */
  exceptions: Map<Token, Token[]>;
  /** The catalog of a table that is written or created, by the token after it. */
  catalogs: Map<Token, Token>;
  /** Each WITH that RECURSIVE follows. */
  recursive: Set<Token>;
}

const NEGATED = new Set('BETWEEN IN LIKE ILIKE RLIKE REGEXP MATCHED NULL'.split(' '));
const BEFORE_TARGET = new Set('INTO OVERWRITE UPDATE TABLE VIEW EXISTS OPTIMIZE'.split(' '));
const BEFORE_NAME = new Set('. , ( AS SELECT BY WHERE AND OR ON'.split(' '));
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '<': '>' };
const NAME = /^[\w`]/;

export const wordOf = (token: Token | null | undefined): string => token?.text?.toUpperCase() ?? '';

export function adapt(tokens: Token[]): HiddenSyntax {
  const hidden: HiddenSyntax = {
    suffixes: new Map(),
    exceptions: new Map(),
    catalogs: new Map(),
    recursive: new Set(),
  };
  const word = (index: number) => wordOf(tokens[index]);

  /** The index after the bracket that closes the one at `index`. */
  function afterBrackets(index: number): number {
    const [opener, closer] = [word(index), CLOSERS[word(index)]];
    for (let depth = 0; index < tokens.length;) {
      depth += Number(word(index) === opener) - Number(word(index) === closer);
      index++;
      if (depth === 0) break;
    }
    return index;
  }

  function suffixEnd(index: number, previous: string): number | undefined {
    if (word(index) === 'COLLATE' && NAME.test(word(index + 1)) && !BEFORE_NAME.has(previous))
      return index + 2;
    if (word(index) !== ':') return undefined;
    if (word(index + 1) === ':') {
      const opener = /^(ARRAY|MAP|STRUCT)$/.test(word(index + 2)) ? '<' : '(';
      return word(index + 3) === opener ? afterBrackets(index + 3) : index + 3;
    }
    // With a space or an operator before it, a colon starts a parameter.
    const touches = tokens[index - 1]?.stop === (tokens[index]?.start ?? 0) - 1;
    if (!touches || !/[\w`)\]]$/.test(previous)) return undefined;
    let end = index + (word(index + 1) === '[' ? 1 : 2);
    while (word(end) === '.' || word(end) === '[')
      end = word(end) === '.' ? end + 2 : afterBrackets(end);
    return end;
  }

  function retyped(token: Token, index: number): number {
    const [previous, next] = [word(index - 1), word(index + 1)];
    switch (token.type) {
      // The grammar reads `a - b` as one name. Plus binds just as tightly.
      case Lexer.MINUS:
        return Lexer.PLUS;
      case Lexer.DOUBLEQUOTED_STRING:
        return Lexer.STRING_LITERAL;
      // It takes each of the next four for a column or an alias where it can.
      case Lexer.KW_NOT:
        return NEGATED.has(next) || previous === 'IS' || previous === 'IF' ? token.type : Lexer.NOT;
      case Lexer.KW_ANTI:
      case Lexer.KW_SEMI:
        return next === 'JOIN' && previous !== 'LEFT' ? Lexer.KW_LEFT : token.type;
      case Lexer.KW_MINUS:
        return Lexer.KW_EXCEPT;
    }
    if (word(index) === 'QUALIFY' && !BEFORE_NAME.has(previous)) return Lexer.KW_HAVING;
    return word(index) === 'TEMP' && next === 'VIEW' ? Lexer.KW_TEMPORARY : token.type;
  }

  let shown: Token | undefined;
  for (let index = 0, token = tokens[0]; token; token = tokens[index]) {
    const [previous, current, next] = [word(index - 1), word(index), word(index + 1)];
    const hideUpTo = (end: number) => {
      const taken = tokens.slice(index, end);
      for (const each of taken) each.channel = Token.HIDDEN_CHANNEL;
      index = end;
      return taken;
    };
    const end = suffixEnd(index, previous);
    const schema = tokens[index + 2];
    const isTarget = BEFORE_TARGET.has(previous) || word(index - 2) + previous === 'DELETEFROM';
    if (shown && end) {
      hidden.suffixes.set(shown, [...(hidden.suffixes.get(shown) ?? []), hideUpTo(end)]);
    } else if (shown && previous + current + next === '*EXCEPT(') {
      hidden.exceptions.set(shown, hideUpTo(afterBrackets(index + 1)).slice(2, -1));
    } else if (shown && previous + current === 'WITHRECURSIVE' && next !== 'AS') {
      hidden.recursive.add(shown);
      hideUpTo(index + 1);
    } else if (word(index - 2) + previous + current === 'ZORDERBY(') {
      const closer = tokens[afterBrackets(index) - 1];
      if (closer?.text === ')') closer.channel = Token.HIDDEN_CHANNEL;
      hideUpTo(index + 1);
    } else if (isTarget && schema && next === '.' && word(index + 3) === '.') {
      hidden.catalogs.set(schema, token);
      hideUpTo(index + 2);
    } else {
      token.type = retyped(token, index);
      // The colons in a struct type are not suffixes.
      index = current + next === 'STRUCT<' ? afterBrackets(index + 1) : index + 1;
      shown = tokens[index - 1];
    }
  }
  return hidden;
}
