import { z } from 'zod';
import { themes, type Startup } from '../host';
import { exportRequest, type CallOptions, type Output } from '../methods';
import { tableAddress } from '../tables';

export const settingsFields = {
  theme: z.enum(themes),
  recentLakes: z.array(z.string().min(1)).max(1000),
  paneSizes: z.record(z.string(), z.number().min(0)),
};

const nothing = z.strictObject({});

/** Methods that the app or the server answers itself. A dialog or the server picks any file. */
export const shellInputs = {
  'shell.startup': nothing,
  'shell.saveSettings': z.strictObject(settingsFields).partial(),
  'shell.openDemo': nothing,
  'shell.exportRows': exportRequest,
  'shell.savePlan': z.strictObject({ address: tableAddress, plan: z.unknown() }),
  'shell.saveText': z.strictObject({
    name: z.string().regex(/\.(md|sql|json|txt)$/),
    text: z.string(),
  }),
  'shell.chooseFolder': z.strictObject({ title: z.string().optional() }),
  'shell.chooseFile': z.strictObject({ title: z.string() }),
  'shell.openPlanFile': nothing,
};

export interface SavedFile {
  name: string;
  /** Where a browser can fetch it, once. */
  url?: string;
}

interface ShellOutputs {
  'shell.startup': Startup;
  'shell.saveSettings': null;
  'shell.openDemo': string;
  'shell.exportRows': SavedFile | null;
  'shell.savePlan': SavedFile | null;
  'shell.saveText': SavedFile | null;
  'shell.chooseFolder': string | null;
  'shell.chooseFile': string | null;
  'shell.openPlanFile': Output<'plan.load'> | null;
}

export type ShellMethod = keyof typeof shellInputs;
export type ShellInput<M extends ShellMethod> = z.infer<(typeof shellInputs)[M]>;
export type ShellOutput<M extends ShellMethod> = ShellOutputs[M];

export type ShellHandlers = {
  [M in ShellMethod]?: (input: ShellInput<M>, options: CallOptions) => Promise<ShellOutput<M>>;
};
