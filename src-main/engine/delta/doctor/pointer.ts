import { z } from 'zod';
import { parseDocument, type Json } from '../../codecs/json';
import type { Problem, Fix, RepairStep } from '../../model/doctor';
import { baseName } from '../../storage/locations';
import { requireWithin, rethrowPastLimit } from '../../util/limits';
import { both } from '../invariants/invariant';
import type { Checkpoint } from '../log/checkpoint';
import { checkpointName, POINTER_NAME, type CheckpointFiles } from '../log/listing';
import { readIfPresent, span, type LogSurvey } from './survey';

const MAX_PARTS = 100_000;

const pointerDocument = z.object({
  version: z.int().min(0),
  size: z.number().nullish(),
  parts: z.int().max(MAX_PARTS).nullish(),
  numOfAddFiles: z.number().nullish(),
  v2Checkpoint: z.object({ path: z.string() }).nullish(),
  checkpointSchema: z.custom<Json>().optional(),
});
export type Pointer = z.infer<typeof pointerDocument>;

export async function readPointer(survey: LogSurvey): Promise<Pointer | 'absent' | 'torn'> {
  const bytes = await readIfPresent(survey.context, survey.inLog(POINTER_NAME));
  if (!bytes) return 'absent';
  try {
    requireWithin('lineLength', bytes.length);
    return pointerDocument.parse(parseDocument(new TextDecoder().decode(bytes)));
  } catch (error) {
    rethrowPastLimit(error, 'pointer', survey.inLog(POINTER_NAME));
    return 'torn';
  }
}

export function partNames(version: number, parts: number): string[] {
  const padded = (number: number) => String(number).padStart(10, '0');
  return Array.from({ length: parts }, (_, index) =>
    checkpointName(version).replace(/parquet$/, `${padded(index + 1)}.${padded(parts)}.parquet`),
  );
}

/** The files that a reader who follows the pointer looks for. */
export function pointedFiles(
  { version, parts, v2Checkpoint }: Pointer,
  { listing }: LogSurvey,
): CheckpointFiles {
  if (v2Checkpoint) return { version, names: [baseName(v2Checkpoint.path)] };
  if (parts && parts > 1) return { version, names: partNames(version, parts) };
  const listed = listing.checkpoints.find(
    (files) => files.version === version && files.names.length === 1,
  );
  return listed ?? { version, names: [checkpointName(version)] };
}

/** Points at a sound checkpoint. Without one, readers are better off listing the log. */
export async function pointerStep(
  survey: LogSurvey,
  checkpoint: Checkpoint | null,
): Promise<RepairStep> {
  const location = survey.inLog(POINTER_NAME);
  if (!checkpoint) return { kind: 'set-aside', location };
  const { version, names } = checkpoint;
  const { actions: size, files: numOfAddFiles } = await checkpoint.counts(
    survey.examineOptions.task,
  );
  const parts = names.length > 1 ? names.length : undefined;
  const content = Buffer.from(`${JSON.stringify({ version, size, parts, numOfAddFiles })}\n`);
  return { kind: 'write', location, content };
}

export function pointerProblem(survey: LogSurvey, evidence: string, doubt?: Partial<Fix>): Problem {
  const { base } = survey;
  return {
    code: 'last-checkpoint-invalid',
    severity: 'damage',
    title: 'The pointer to the last checkpoint is wrong',
    location: survey.inLog(POINTER_NAME),
    evidence: [evidence],
    affects: [both('May follow it, and fail to open the table.')],
    versions: span(survey.latest),
    fix: {
      grade: 'lossless',
      summary: base
        ? `Point it at the checkpoint of version ${base.version}.`
        : 'Set it aside, so that readers list the log.',
      steps: async () => [await pointerStep(survey, base)],
      ...doubt,
    },
  };
}
