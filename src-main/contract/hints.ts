import { z } from 'zod';

const COMMANDS = {
  doctor: 'lakewright doctor',
  relocate: 'lakewright relocate',
  alter: 'lakewright alter',
  optimize: '`lakewright optimize TABLE`, or Maintenance in the window',
  newTable: 'lakewright import --create',
  convert: 'lakewright convert',
  connect: 'add it to a connection',
};

const FLAGS = {
  delimiter: '--delimiter',
  decimal: '--decimal',
  dateOrder: '--date-order',
  encoding: '--encoding',
  headerLine: '--header-line',
  skipRows: '--skip-rows',
  skipFooter: '--skip-footer',
  nulls: '--null',
  keepSpaces: '--keep-spaces',
  emptyRows: '--empty-rows',
  timeZone: '--time-zone',
  skipBadFiles: '--skip-bad-files',
  acceptUnfinished: '--accept-unfinished',
  upgradeProtocol: '--upgrade-protocol',
  confirmWriters: '--confirm-writers',
};

export type HintAction = keyof typeof COMMANDS;
export type HintOption = keyof typeof FLAGS;

/** The parts of a note in a plan. They have a schema because plan files are validated. */
export const remarkParts = z.array(
  z.union([
    z.string(),
    z.strictObject({
      option: z.enum(Object.keys(FLAGS) as HintOption[]),
      value: z.string().optional(),
    }),
  ]),
);
export type Remark = string | z.infer<typeof remarkParts>;

/** `cli` replaces the command line's usual words for the part. */
export type HintPart =
  | string
  | { action: HintAction; cli?: string }
  | { option: HintOption; value?: string | number; cli?: string }
  | { cli: string; window?: string };

/** A next step, as data, so that the command line can name a flag where the window shows a button. */
export type Hint = string | HintPart[];

/** Writes a hint's parts as one sentence. What is put in as text joins the text around it. */
export function withParts<Part extends Exclude<HintPart, string>>(
  texts: TemplateStringsArray,
  ...values: (Part | string | number)[]
): (Part | string)[] {
  const parts: (Part | string)[] = [];
  let sentence = '';
  texts.forEach((text, index) => {
    const value = values[index] ?? '';
    sentence += text;
    if (typeof value === 'object') {
      parts.push(sentence, value);
      sentence = '';
    } else sentence += String(value);
  });
  return [...parts, sentence].filter((part) => part !== '');
}

/** A hint as it is sent. `hint` is the command line's wording, and `hintParts` is for the window. */
export interface Hinted {
  hint?: string;
  hintParts?: HintPart[];
}

function forCommandLine(part: HintPart): string {
  if (typeof part === 'string') return part;
  if ('action' in part) return part.cli ?? COMMANDS[part.action];
  if (!('option' in part)) return part.cli;
  const { option, value, cli } = part;
  return cli ?? (value === undefined ? FLAGS[option] : `${FLAGS[option]} ${value}`);
}

export function hinted(hint: Hint): Hinted & { hint: string } {
  if (typeof hint === 'string') return { hint };
  return { hint: hint.map(forCommandLine).join('').trim(), hintParts: hint };
}

export function partsOf({ hint, hintParts }: Hinted): HintPart[] {
  return hintParts ?? (hint ? [hint] : []);
}
