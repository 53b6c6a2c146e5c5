import { z } from 'zod';
import { flag, option } from '../flags';
import { clauseOf, schemaEdits } from '../schema-edits';
import { zoned } from '../sql';
import { defineIntent, text } from './define';

/** For a removal, `at` is where the ref must still be. */
const refEdit = <Verb extends string>(verb: Verb) =>
  defineIntent(
    `${verb}-ref`,
    { refKind: z.enum(['branch', 'tag']), name: text, at: text.optional() },
    {
      words: ({ refKind, name, at }) => ({
        command: [refKind, verb],
        operands: [name],
        options: option('--at', at),
      }),
    },
  );

export const metadataIntents = [
  defineIntent(
    'restore',
    {
      to: text,
      withSchema: z.boolean().optional(),
      /** The commits that followed this version stay, or the restore is refused. */
      keepAfter: text.optional(),
    },
    {
      words: ({ to, withSchema, keepAfter }) => ({
        options: [
          ...option('--to', to),
          ...flag('--with-schema', withSchema),
          ...option('--keep-after', keepAfter),
        ],
      }),
    },
  ),
  defineIntent('revert', { version: text }, { words: ({ version }) => ({ operands: [version] }) }),
  refEdit('create'),
  refEdit('remove'),
  defineIntent(
    'alter',
    { ...zoned, edits: schemaEdits.min(1) },
    { words: ({ edits }) => ({ operands: edits.map(clauseOf) }) },
  ),
];
