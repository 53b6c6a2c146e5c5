import { dialog, type BrowserWindow, type OpenDialogOptions } from 'electron';
import { extname } from 'node:path';
import type { Call } from '../contract/methods';
import type { ShellHandlers } from '../contract/transport/shell-methods';
import { toLocation } from '../engine/storage/locations';
import { placesIn } from './plan-places';
import { savingHandlers, type Save } from './saving';

/** It blocks, since the page's `beforeunload` needs its answer at once. */
export function discardsEdits(window: BrowserWindow): boolean {
  const response = dialog.showMessageBoxSync(window, {
    type: 'question',
    message: 'Discard the cell edits that you have not committed?',
    buttons: ['Keep Editing', 'Discard Edits'],
    defaultId: 0,
    cancelId: 0,
  });
  return response === 1;
}

/** A plan file cannot choose what is read or written. A loss is confirmed later, in the review. */
async function allowsPlaces(window: BrowserWindow, places: string[]): Promise<boolean> {
  if (places.length === 0) return true;
  const { response } = await dialog.showMessageBox(window, {
    type: 'question',
    message: 'This plan names the places below. Go on only if you expect them.',
    detail: places.join('\n'),
    buttons: ['Cancel', 'Review the Plan'],
    defaultId: 0,
    cancelId: 0,
  });
  return response === 1;
}

/** The requests that need a path, which only the user's own choice in a dialog can give. */
export function dialogHandlers(window: BrowserWindow, call: Call): ShellHandlers {
  const choose = async (options: OpenDialogOptions) => {
    const { filePaths } = await dialog.showOpenDialog(window, options);
    return filePaths.map(toLocation)[0] ?? null;
  };

  const save: Save = async (name, write, title) => {
    const extension = extname(name).slice(1);
    const { canceled, filePath } = await dialog.showSaveDialog(window, {
      title,
      defaultPath: name,
      filters: [{ name: extension.toUpperCase(), extensions: [extension] }],
      properties: ['createDirectory', 'showOverwriteConfirmation'],
    });
    if (canceled) return null;
    await write(filePath);
    return { name: filePath };
  };

  return {
    'shell.chooseFolder': ({ title = 'Open a Lake or Table' }) =>
      choose({ title, properties: ['openDirectory'] }),
    'shell.chooseFile': ({ title }) => choose({ title, properties: ['openFile'] }),
    ...savingHandlers(call, save),
    'shell.openPlanFile': async (_, options) => {
      const path = await choose({
        title: 'Open a Plan',
        properties: ['openFile'],
        filters: [{ name: 'Plans', extensions: ['json'] }],
      });
      if (path === null) return null;
      const demands = await call('plan.demands', { path }, options);
      if (!(await allowsPlaces(window, placesIn(demands)))) return null;
      const { sources, consent } = demands;
      return call('plan.load', { path, sources, consent }, options);
    },
  };
}
