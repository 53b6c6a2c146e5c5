import { z } from 'zod';
import { takes } from '../define-method';
import { themes, type Startup } from '../host';
import { exportRequest, type CallOptions, type Output } from '../methods';
import { tableAddress } from '../tables';

export const settingsFields = {
  theme: z.enum(themes),
  recentLakes: z.array(z.string().min(1)).max(1000),
  paneSizes: z.record(z.string(), z.number().min(0)),
};

/** Methods that the app or the server answers itself. A dialog or the server picks any file. */
export const shellMethods = {
  'shell.startup': takes({}).returns<Startup>(),
  'shell.saveSettings': takes(z.object(settingsFields).partial().shape).returns<null>(),
  'shell.openDemo': takes({}).returns<string>(),
  'shell.exportRows': takes(exportRequest.shape).returns<SavedFile | null>(),
  'shell.savePlan': takes({ address: tableAddress, plan: z.unknown() }).returns<SavedFile | null>(),
  'shell.saveText': takes({
    name: z.string().regex(/\.(md|sql|json|txt|xml)$/),
    text: z.string(),
  }).returns<SavedFile | null>(),
  'shell.chooseFolder': takes({ title: z.string().optional() }).returns<string | null>(),
  'shell.chooseFile': takes({ title: z.string() }).returns<string | null>(),
  'shell.openPlanFile': takes({}).returns<Output<'plan.load'> | null>(),
};

export interface SavedFile {
  name: string;
  /** Where a browser can fetch it, once. */
  url?: string;
}

export type ShellMethod = keyof typeof shellMethods;
export type ShellInput<M extends ShellMethod> = z.infer<(typeof shellMethods)[M]['input']>;
export type ShellOutput<M extends ShellMethod> = Required<(typeof shellMethods)[M]>['output'];

export type ShellHandlers = {
  [M in ShellMethod]?: (input: ShellInput<M>, options: CallOptions) => Promise<ShellOutput<M>>;
};
