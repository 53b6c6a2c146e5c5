import { expect, test } from 'vitest';
import { clauseOf, schemaEdits } from '../../../src-main/contract/schema-edits';
import { parseClause } from '../../../src-main/engine/expression';

test.each([
  [
    "add columns (a INT, b.c VARCHAR(5) comment 'x' 'y' first)",
    "ADD COLUMN a int; ADD COLUMN b.c varchar(5) COMMENT 'xy' FIRST",
  ],
  ['ADD COLUMN a int AFTER b DEFAULT -1 NOT NULL', 'ADD COLUMN a int NOT NULL DEFAULT -1 AFTER b'],
  [
    "ADD COLUMNS (a string DEFAULT f('--', 1) -- why\r\n, b int DEFAULT 2/*x*/)",
    "ADD COLUMN a string DEFAULT f('--', 1); ADD COLUMN b int DEFAULT 2",
  ],
  [
    'ADD COLUMN IF NOT EXISTS a array<struct<c CHARACTER(2)>>',
    'ADD COLUMN IF NOT EXISTS a array<struct<c: char(2)>>',
  ],
  ['DROP COLUMNS IF EXISTS (a, `b c`);', 'DROP COLUMN IF EXISTS a; DROP COLUMN IF EXISTS `b c`'],
  [
    "ALTER COLUMN a SET DEFAULT 'x--y', b DROP DEFAULT, c SET DATA TYPE long",
    "ALTER COLUMN a SET DEFAULT 'x--y'; ALTER COLUMN b DROP DEFAULT; ALTER COLUMN c TYPE bigint",
  ],
  [
    "CHANGE COLUMN a A bigint COMMENT 'n' AFTER b",
    "ALTER COLUMN a TYPE bigint; ALTER COLUMN a COMMENT 'n'; ALTER COLUMN a AFTER b",
  ],
  ['CHANGE comment comment string', 'ALTER COLUMN comment TYPE string'],
  ['CHANGE type type string', 'ALTER COLUMN type TYPE string'],
  ['UNSET TBLPROPERTIES IF EXISTS (a.b)', "UNSET TBLPROPERTIES IF EXISTS ('a.b')"],
  ['ADD CONSTRAINT c CHECK (a > (0) -- why\n) ENFORCED RELY', 'ADD CONSTRAINT c CHECK (a > (0))'],
  ['DROP CONSTRAINT IF EXISTS c CASCADE', 'DROP CONSTRAINT IF EXISTS c'],
  [
    'REPLACE PARTITION FIELD ts_day WITH hours(ts) AS h',
    'DROP PARTITION FIELD ts_day; ADD PARTITION FIELD hour(ts) AS h',
  ],
  ['cluster by (a, s.b)', 'CLUSTER BY (a, s.b)'],
  ['cluster by none', 'CLUSTER BY NONE'],
  [
    'WRITE ORDERED BY (a ASC NULLS LAST, bucket(4, b) DESC NULLS LAST)',
    'WRITE ORDERED BY a NULLS LAST, bucket(4, b) DESC',
  ],
  ['WRITE LOCALLY ORDERED BY a DESC NULLS FIRST', 'WRITE LOCALLY ORDERED BY a DESC NULLS FIRST'],
  [
    'WRITE ORDERED BY a DISTRIBUTED BY PARTITION',
    'WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY a',
  ],
  ['WRITE DISTRIBUTED BY PARTITION UNORDERED', 'WRITE DISTRIBUTED BY PARTITION'],
  ['write unordered', 'WRITE UNORDERED'],
  ['set identifier fields a, s.b', 'SET IDENTIFIER FIELDS a, s.b'],
  ['drop identifier fields a', 'DROP IDENTIFIER FIELDS a'],
  [
    "DROP FEATURE 'typeWidening-preview' TRUNCATE HISTORY",
    'DROP FEATURE `typeWidening-preview` TRUNCATE HISTORY',
  ],
])('reads %j', (written, printed) => {
  const edits = schemaEdits.parse(parseClause(written));
  expect(edits.map(clauseOf).join('; ')).toBe(printed);
  expect(edits.map(clauseOf).flatMap(parseClause)).toEqual(edits);
});

test.each([
  ['REPLACE COLUMNS (a int)', /which columns keep their values/],
  ['RENAME TO other', /belongs to its catalog/],
  ["SET LOCATION '/x'", /belong to its catalog/],
  ['SET OWNER TO me', /belong to its catalog/],
  ['DROP IF EXISTS PARTITION (a = 1)', /no clauses for single partitions/],
  ['CREATE OR REPLACE BRANCH b', /Branches and tags/],
  ['ADD CONSTRAINT `k 1` PRIMARY KEY (a)', /no primary, foreign or unique keys/],
  ['CLUSTER BY AUTO', /no part of the Delta protocol/],
  ['CHANGE COLUMN a b int', /cannot rename/],
  ['ADD COLUMN a int GENERATED ALWAYS AS (b)', /generated or identity column/],
  ['ADD COLUMN a string COLLATE UTF8_LCASE', /does not set collations/],
  ['ADD COLUMN a varchar', /a length, as in varchar\(20\)/],
  ['ALTER COLUMN a SET DEFAULT', /Expected a default value/],
  ['ALTER COLUMN a SET NULL', /Expected TYPE, COMMENT/],
  ['WRITE SORTED BY a', /Expected ORDERED BY/],
])('says why it cannot take %s', (written, message) => {
  expect(() => parseClause(written)).toThrow(message);
});
