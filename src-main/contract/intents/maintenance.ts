import { z } from 'zod';
import { option, repeatedOption } from '../flags';
import { MAX_RETAIN_HOURS, MIN_TARGET_BYTES } from '../maintenance';
import { sql, zoned } from '../sql';
import { defineIntent, text } from './define';

const retention = {
  /** By default, what the table says. */
  retainHours: z.number().min(0).max(MAX_RETAIN_HOURS).optional(),
  /** The time that ages are measured from. A plan fixes it, so that waiting never widens it. */
  asOf: z.iso.datetime().optional(),
};

const retentionWords = (kept: { retainHours?: number; retainLast?: number }) => ({
  options: [
    ...option('--retain-hours', kept.retainHours),
    ...option('--retain-last', kept.retainLast),
  ],
});

export const maintenanceIntents = [
  defineIntent(
    'optimize',
    {
      ...zoned,
      /** Only the files that may hold a matching row. */
      where: sql.optional(),
      sortBy: z.array(text).min(1).optional(),
      targetBytes: z.int().min(MIN_TARGET_BYTES).optional(),
    },
    {
      runsOnSpark: true,
      words: ({ where, sortBy, targetBytes }) => ({
        options: [
          ...option('--where', where),
          ...repeatedOption('--sort-by', sortBy),
          ...option('--target-size', targetBytes),
        ],
      }),
    },
  ),
  defineIntent('checkpoint', {}, { makes: 'maintenance' }),
  defineIntent('vacuum', retention, { makes: 'maintenance', words: retentionWords }),
  defineIntent(
    'expire',
    { ...retention, retainLast: z.int().min(1).optional() },
    { makes: 'maintenance', words: retentionWords },
  ),
];
