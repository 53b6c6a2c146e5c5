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
export const doorInputs = {
  'door.startup': nothing,
  'door.saveSettings': z.strictObject(settingsFields).partial(),
  'door.openDemo': nothing,
  'door.exportRows': exportRequest,
  'door.savePlan': z.strictObject({ address: tableAddress, plan: z.unknown() }),
  'door.saveText': z.strictObject({
    name: z.string().regex(/\.(md|sql|json|txt)$/),
    text: z.string(),
  }),
  'door.chooseFolder': z.strictObject({ title: z.string().optional() }),
  'door.chooseFile': z.strictObject({ title: z.string() }),
  'door.openPlanFile': nothing,
};

export interface SavedFile {
  name: string;
  /** Where a browser can fetch it, once. */
  url?: string;
}

interface DoorOutputs {
  'door.startup': Startup;
  'door.saveSettings': null;
  'door.openDemo': string;
  'door.exportRows': SavedFile | null;
  'door.savePlan': SavedFile | null;
  'door.saveText': SavedFile | null;
  'door.chooseFolder': string | null;
  'door.chooseFile': string | null;
  'door.openPlanFile': Output<'plan.load'> | null;
}

export type DoorMethod = keyof typeof doorInputs;
export type DoorInput<M extends DoorMethod> = z.infer<(typeof doorInputs)[M]>;
export type DoorOutput<M extends DoorMethod> = DoorOutputs[M];

export type DoorHandlers = {
  [M in DoorMethod]?: (input: DoorInput<M>, options: CallOptions) => Promise<DoorOutput<M>>;
};
