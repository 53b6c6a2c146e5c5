/** Databricks and Liquibase keep part of a script's structure in its comments. */

/** A comment that starts a notebook's cell or a changeset, and so ends the statement before it. */
export const STATEMENT_BREAK = /^--[ \t]*(COMMAND -{5,}|changeset[ \t]+[^:\r\n]+:\S)/i;

/** A cell that names its language, with each of its lines commented out. */
const MAGIC_CELL = /^(-- MAGIC[ \t]+)(%[\w-]+)(.*(?:(?:\r\n?|\n)-- MAGIC\b.*)*)/gm;

const blanked = (text: string) => text.replace(/[^\r\n]/g, ' ');

/**
 * Uncovers a notebook's `%sql` cells, and keeps every position. A cell of other code could do
 * anything to a table, so it becomes a statement of its language's name, such as `%python`.
 */
export function withCellsUncovered(script: string): string {
  return script.replace(MAGIC_CELL, (cell, prefix: string, language: string, rest: string) => {
    if (language.startsWith('%md')) return cell;
    return language === '%sql'
      ? blanked(prefix + language) + rest.replace(/^-- MAGIC/gm, blanked)
      : blanked(prefix) + language + blanked(rest);
  });
}

/** The language of a statement that stands for a cell of other code. */
export const cellLanguage = (statement: string) => /^%[\w-]+/.exec(statement)?.[0];
