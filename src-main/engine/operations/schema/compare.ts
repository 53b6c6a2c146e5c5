import type { Proposal, RenameAnswer } from '../../../contract/desired-schemas';
import { hasCode } from '../../../contract/errors';
import {
  isBreaking,
  type Difference,
  type SchemaComparison,
  type SchemaSource,
} from '../../../contract/schema';
import { clauseOf } from '../../../contract/schema-edits';
import { quotedPath } from '../../../contract/spark-quoting';
import type { TableAddress } from '../../../contract/tables';
import type { Declaration } from '../../model/declaration';
import { allPaths, idsOf, pathByIds } from '../../model/field-paths';
import type { Table } from '../../model/table';
import { loadSource } from '../../sources';
import { baseName, parentOf, toLocation } from '../../storage/locations';
import { proposeEdits } from './desired/propose';
import { Renames } from './desired/renames';
import type { Tables } from '../tables';
import { alignByName } from './alignment';
import { declaredDifferences, unstated } from './declared-differences';
import { BREAKS, OK } from './column-rules';
import { schemaDifferences } from './differences';
import { declaredIn, schemaFromRows, schemaText, type WrittenSchema } from './foreign-schemas';
import { throughRewrites } from './lineage';
import type { EditContext } from './table-data';

/** A `.json` file is taken for a schema. */
const ROW_FILE = /\.(parquet|parq|pq|(jsonl|ndjson)(\.gz)?)$/i;
const RULES_UNCHECKED =
  'Whether the rows keep to the constraints, lengths and generated columns. An import checks that.';

interface Other {
  label: string;
  declaration: Declaration;
  /** For a schema file. */
  written?: WrittenSchema;
  rows?: { format: 'parquet' | 'jsonl'; location: string };
}

async function otherTable(
  tables: Tables,
  address: TableAddress,
  { table: own, task }: EditContext,
): Promise<Other> {
  const table = await tables.open(address, task);
  const declaration = table.evolution(await table.snapshot(undefined, task)).declaration();
  const foreign = table.format !== own.format && { protocol: undefined, properties: undefined };
  return { label: table.name, declaration: { ...declaration, ...foreign } };
}

/** A table's folder lies in its database's, which Hive and Spark call `shop.db`. */
function sqlNameOf({ address, name, location }: Table): string[] {
  if (address.catalog !== undefined) return address.table.split('.');
  return [baseName(parentOf(location)).replace(/\.db$/, ''), name].filter(Boolean);
}

function otherText(
  { formats }: Tables,
  text: string,
  label: string,
  { table, base }: EditContext,
): Other {
  const origin = label.replace(/^the /, 'The ');
  const written = declaredIn(formats, text, origin, sqlNameOf(table));
  return { label, written, declaration: table.evolution(base).following(written.stated) };
}

async function otherPath(tables: Tables, path: string, subject: EditContext): Promise<Other> {
  const { context, task } = subject;
  const location = toLocation(path);
  const entry = await context.storage.stat(location);
  if (entry?.kind !== 'file' || /\.metadata\.json(\.gz)?$/.test(location))
    return otherTable(tables, { table: location }, subject);
  const label = baseName(location);
  if (ROW_FILE.test(location)) {
    const { schema, rows } = await schemaFromRows(context, location, task);
    return { label, declaration: { schema }, rows: { format: rows, location } };
  }
  const { text } = await schemaText(context.storage, location);
  return otherText(tables, text, label, subject);
}

type Comparison = Omit<SchemaComparison, 'breaking'> & { proposal?: Proposal };

async function sinceVersion(
  { table, base, task }: EditContext,
  at: string | undefined,
): Promise<Comparison> {
  const evolution = table.evolution(base);
  const version = at === undefined ? undefined : await table.snapshot(at, task);
  const [past, present] = [await evolution.pastDeclaration(version, task), evolution.declaration()];
  // Reading the schema periods can take every commit. Between two versions they matter only if a
  // column is missing, since it may have been rewritten under a new identity.
  const hasLost = allPaths(past.schema).some((path) => !pathByIds(present.schema, idsOf(path)));
  const { periods } = version && !hasLost ? { periods: [] } : await evolution.periods(task);
  const followed = (side: Declaration) => ({
    ...side,
    schema: throughRewrites(side.schema, periods),
  });
  return {
    from: version
      ? `${table.traits.versionNoun} ${version.version ?? at ?? ''}`
      : ((periods.at(-2) ?? periods.at(-1))?.label.toLowerCase() ?? table.name),
    to: table.name,
    differences: declaredDifferences(followed(past), followed(present), evolution),
    unchecked: [...new Set([...(past.unread ?? []), ...(present.unread ?? [])])],
  };
}

/** Reads the rows as an import would. A bad value is not quoted, since a report may be shared. */
async function mismatches(
  { context, base, task }: EditContext,
  location: string,
): Promise<Difference[]> {
  try {
    // Nothing is written, so any zone will do.
    await loadSource(context, { files: [location] }, base.schema, task, { statedZone: 'UTC' });
    return [];
  } catch (error) {
    const place =
      hasCode(error, 'invalid-input') && /\b(line|row) [\d,]+(?=: )/.exec(error.message);
    if (!place) throw error;
    const reason =
      'It holds a value that its column cannot. Plan an import of the file to see which.';
    const sides = { before: null, after: place[0], readers: OK, writers: BREAKS };
    return [{ kind: 'value', column: baseName(location), ...sides, reason }];
  }
}

/** Only a proposal looks at a script's clustering and sort order. */
function uncomparedLayout(written: WrittenSchema | undefined): string[] {
  const { clustering: columns = [], order } = written?.options ?? {};
  return [columns.length > 0 && clauseOf({ op: 'cluster', columns }), order && clauseOf(order)]
    .filter((clause) => typeof clause === 'string')
    .map((clause) => `This part of the script: ${clause}`);
}

async function against(
  subject: EditContext,
  { label, declaration, written, rows }: Other,
  answers: RenameAnswer[] | undefined,
): Promise<Comparison> {
  const { table, base } = subject;
  const evolution = table.evolution(base);
  const own = evolution.declaration();
  const renames = answers && written && new Renames(answers);
  const precision = rows?.format === 'jsonl' ? 'inferred' : written?.options ? 'sql' : 'exact';
  const schema = alignByName(evolution, declaration.schema, precision, renames?.match);
  const sides = { from: table.name, to: label };
  if (rows) {
    const differences = schemaDifferences(own.schema, schema, 'rows');
    if (!differences.some(isBreaking))
      differences.push(...(await mismatches(subject, rows.location)));
    const hasRules = [own.constraints, own.length, own.generated, own.identity, own.unread].some(
      (rules) => Object.keys(rules ?? {}).length > 0,
    );
    return { ...sides, differences, unchecked: hasRules ? [RULES_UNCHECKED] : [] };
  }
  const other = { ...declaration, schema };
  // The schema may have been copied from another table, whose name it still has.
  const name = quotedPath(sqlNameOf(table));
  return {
    ...sides,
    ...(renames && {
      proposal: await proposeEdits(subject, name, { ...written, declaration: other }, renames),
    }),
    differences: declaredDifferences(own, other, evolution),
    unchecked: [
      ...unstated(own, other, label),
      ...unstated(other, own, table.name),
      ...(own.unread ?? []),
      ...(other.unread ?? []),
      ...(renames ? [] : uncomparedLayout(written)),
    ],
  };
}

/** With `answers`, a comparison with a schema file also proposes the edits that lead there. */
export async function compareSchema(
  tables: Tables,
  subject: EditContext,
  source: SchemaSource,
  answers?: RenameAnswer[],
): Promise<SchemaComparison & Comparison> {
  const comparison =
    source.kind === 'version'
      ? await sinceVersion(subject, source.at)
      : await against(
          subject,
          source.kind === 'text'
            ? otherText(tables, source.text, 'the text', subject)
            : source.kind === 'table'
              ? await otherTable(tables, source.address, subject)
              : await otherPath(tables, source.path, subject),
          answers,
        );
  return { ...comparison, breaking: comparison.differences.some(isBreaking) };
}
