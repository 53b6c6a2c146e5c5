import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LakewrightError } from '../../../src-main/contract/errors';
import { checkConsumers } from '../../../src-main/engine/operations/consumers';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { LIMITS } from '../../../src-main/engine/util/limits';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { checkFiles, folderOf, lakeOf } from '../../support/consumers';

const lake = lakeOf({
  'shop.orders': ['id bigint, qty int, code string', 'id bigint, qty bigint'],
  'shop.customers': ['id bigint, name string'],
  'marts.stg_orders': ['id bigint, qty int'],
});
const COMPILED = 'target/compiled/acme/models';

async function verdicts(files: Record<string, string>) {
  const queries = await checkFiles(files, lake);
  return Object.fromEntries(
    queries.map(({ file, verdict }) => [file.replace(`${COMPILED}/`, ''), verdict]),
  );
}

test('a file is read however it was saved', async () => {
  const sql = "-- Größe; 'a\r\nSET x = 1;\r\nSELECT 'é;',\r\n  code\r\nFROM shop.orders;\r\n";
  const utf16 = Buffer.from(`\ufeff${sql}`, 'utf16le');
  const queries = await checkFiles(
    {
      'crlf.sql': sql,
      'cr.sql': sql.replaceAll('\n', ''),
      '_old/BOM.SQL': `\ufeff${sql}`,
      'little.sql': utf16,
      'big.sql': Buffer.from(utf16).swap16(),
      'latin.sql': Buffer.from(sql, 'latin1'),
      'notes.txt': sql,
    },
    lake,
  );
  const found = { line: 3, verdict: 'breaks', problems: [{ line: 4, column: 3, text: '  code' }] };
  expect(queries).toMatchObject(Array(6).fill(found));
});

test('each statement of a script or a notebook has its own verdict', async () => {
  const script = `SELEC 1;\nSELECT id FROM shop.orders\n-- COMMAND ----------\nSELECT qty FROM shop.orders;;`;
  const queries = await checkFiles({ 'a.sql': script, 'empty.sql': '-- Nothing yet' }, lake);
  expect(queries.map(({ line, verdict }) => `${line} ${verdict}`)).toEqual([
    '1 unchecked',
    '2 fine',
    '4 changes',
  ]);
});

test('a change reaches the models downstream, though the lake holds their last run', async () => {
  expect(
    await verdicts({
      [`${COMPILED}/stg_orders.sql`]: 'select id, qty from `prod`.`shop`.`orders`',
      [`${COMPILED}/biggest.sql`]: 'select max(qty) as qty from marts.stg_orders',
      [`${COMPILED}/ids.sql`]: 'select id from marts.stg_orders',
      [`${COMPILED}/codes.sql`]: 'select id, code from shop.orders',
      [`${COMPILED}/a_report.sql`]: 'select id from marts.codes',
      [`${COMPILED}/schema.yml/not_null.sql`]: 'select qty from marts.biggest where qty is null',
    }),
  ).toEqual({
    'stg_orders.sql': 'changes',
    'biggest.sql': 'changes',
    'ids.sql': 'fine',
    'codes.sql': 'breaks',
    'a_report.sql': 'breaks',
    'schema.yml/not_null.sql': 'changes',
  });
});

test('a model that is named after its source does not stand for it', async () => {
  expect(
    await verdicts({
      [`${COMPILED}/stg_customers.sql`]: 'select id, name from shop.customers',
      [`${COMPILED}/customers.sql`]:
        'select id, code as name from marts.stg_customers join shop.orders using (id)',
      [`${COMPILED}/names.sql`]: 'select name from marts.customers',
    }),
  ).toEqual({ 'stg_customers.sql': 'fine', 'customers.sql': 'breaks', 'names.sql': 'breaks' });
});

test('dbt’s manifest says which table each model makes', async () => {
  const node = { resource_type: 'model', package_name: 'acme', schema: 'marts', alias: 'sales' };
  const nodes = {
    a: { ...node, original_file_path: 'models\\fct.sql' },
    b: { resource_type: 'seed' },
  };
  expect(
    await verdicts({
      'target/manifest.json': JSON.stringify({ nodes }),
      [`${COMPILED}/fct.sql`]: 'select qty from shop.orders',
      [`${COMPILED}/reader.sql`]: 'select qty from prod.marts.sales',
      [`${COMPILED}/other.sql`]: 'select qty from raw.sales',
    }),
  ).toEqual({ 'fct.sql': 'changes', 'reader.sql': 'changes', 'other.sql': 'unchecked' });
});

test('compiled models stand for their templates, and any other template is unchecked', async () => {
  const template = "{# it's #}\nselect id from {{ source('shop', 'orders') }}";
  const queries = await checkFiles(
    {
      'models/old.sql': template,
      'models/new.sql': template,
      'macros/cents.sql': '{% macro cents() %}{% endmacro %}',
      'dbt_packages/utils/models/x.sql': template,
      'target/run/acme/models/old.sql': 'create view old as select id from shop.orders',
      [`${COMPILED}/old.sql`]: 'select id from shop.orders',
      [`${COMPILED}/reader.sql`]: 'select id from marts.new',
    },
    lake,
  );
  expect(queries).toMatchObject([
    {
      file: 'models/new.sql',
      verdict: 'unchecked',
      problems: [{ nextStep: expect.stringContaining('dbt compile') }],
    },
    { file: `${COMPILED}/old.sql`, name: 'old', verdict: 'fine' },
    { verdict: 'unchecked', problems: [{ nextStep: 'See models/new.sql.' }] },
  ]);
});

test('views are followed across files, and those that loop or clash are unchecked', async () => {
  expect(
    await verdicts({
      'a.sql': 'SELECT qty FROM bi.v',
      'v.sql': 'CREATE OR REPLACE VIEW prod.bi.v AS SELECT * FROM shop.orders',
      'x.sql': 'CREATE VIEW x AS SELECT * FROM y',
      'y.sql': 'CREATE VIEW y AS SELECT * FROM x',
      'one.sql': 'CREATE VIEW twin AS SELECT 1 AS a',
      'two.sql': 'CREATE VIEW twin AS SELECT 2 AS a',
      'z.sql': 'SELECT a FROM twin',
    }),
  ).toMatchObject({
    'a.sql': 'changes',
    'x.sql': 'unchecked',
    'y.sql': 'unchecked',
    'z.sql': 'unchecked',
  });
});

test('a table or a file that cannot be read leaves its queries unchecked', async () => {
  const damaged = () => Promise.reject(new LakewrightError('not-a-table', 'Its log is gone.'));
  const files = {
    'a.sql': 'SELECT id FROM shop.orders',
    'b.sql': ' '.repeat(LIMITS.queryBytes + 1),
  };
  expect(await checkFiles(files, damaged)).toMatchObject([
    {
      verdict: 'unchecked',
      problems: [{ message: 'shop.orders cannot be read. Its log is gone.' }],
    },
    { verdict: 'unchecked', problems: [{ message: 'The file is larger than 512 KiB.' }] },
  ]);
});

test('a folder with no SQL is an error, and a check can be cancelled', async () => {
  const folder = folderOf({ 'docs/readme.md': '', 'a.sql': 'SELECT 1' });
  const check = (path: string, task = UNATTENDED) =>
    checkConsumers(new LocalStorage(), join(folder, path), lake, task);
  await expect(check('docs')).rejects.toThrow('There is no .sql file');
  await expect(check('typo')).rejects.toThrow('There is no folder');
  await expect(check('a.sql', { ...UNATTENDED, signal: AbortSignal.abort() })).rejects.toThrow(
    'abort',
  );
});
