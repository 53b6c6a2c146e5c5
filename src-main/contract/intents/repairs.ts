import { z } from 'zod';
import { grades, search, type Grade } from '../doctor';
import { zoned } from '../sql';
import { defineIntent, text } from './define';

const unlessDefault = (grade?: Grade) => (grade === 'lossless' ? undefined : grade);

export const repairIntents = [
  // It also finishes a repair that was interrupted.
  defineIntent(
    'repair',
    {
      /** The worst grade allowed. */
      accept: z.enum(grades),
      /** Also take the repairs that are offered for advice. */
      advice: z.boolean().optional(),
      ...search,
    },
    {
      makes: 'repair',
      consent: ({ accept, backup }) => ({ accept, backup }),
      words: ({ accept, backup, deep, advice, choose }) => ({
        options: { accept: unlessDefault(accept), backup, deep, advice, choose },
      }),
    },
  ),
  defineIntent('relocate', {}, { makes: 'repair' }),
  // Copies version `at`, by default the last good one, into a new table in the folder `to`.
  defineIntent(
    'salvage',
    {
      to: text,
      at: text.optional(),
      /** With `lossy`, files that cannot be read are left out. */
      accept: z.enum(grades).optional(),
      ...zoned,
    },
    {
      makes: 'repair',
      consent: ({ accept, to }) => ({ accept, to }),
      words: ({ to, at, accept }) => ({ options: { to, at, accept: unlessDefault(accept) } }),
    },
  ),
  // By default, the newest repair.
  defineIntent('undo-repair', { id: text.optional() }, { makes: 'repair' }),
];
