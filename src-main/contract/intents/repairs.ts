import { z } from 'zod';
import { acceptedGrade, grades, search, type Grade } from '../doctor';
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
      consent: ({ accept, backup, choose }) => ({ accept, backup, choose }),
      words: ({ accept, backup, deep, advice, choose }) => ({
        options: {
          choose,
          accept: accept === acceptedGrade({ choose }) ? undefined : accept,
          backup,
          deep,
          advice,
        },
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
