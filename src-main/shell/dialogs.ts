import { dialog, type BrowserWindow, type OpenDialogOptions } from 'electron';
import { extname } from 'node:path';
import type { Call } from '../contract/methods';
import type { DoorHandlers } from '../contract/transport/door-methods';
import { exportFileName, planFileName, textFileName } from './file-names';

/** The requests that need a path, which only the user's own choice in a dialog can give. */
export function dialogHandlers(window: BrowserWindow, call: Call): DoorHandlers {
  const choose = async (options: OpenDialogOptions) => {
    const { filePaths } = await dialog.showOpenDialog(window, options);
    return filePaths[0] ?? null;
  };

  const save = async (title: string, name: string, write: (path: string) => Promise<unknown>) => {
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
    'door.chooseFolder': ({ title = 'Open a Lake or Table' }) =>
      choose({ title, properties: ['openDirectory'] }),
    'door.chooseFile': ({ title }) => choose({ title, properties: ['openFile'] }),
    'door.saveText': ({ name, text }) =>
      save('Save', textFileName(name), (path) => call('text.save', { text, path })),
    'door.exportRows': (request, options) =>
      save('Export Rows', exportFileName(request), (path) =>
        call('rows.export', { request, path }, options),
      ),
    'door.savePlan': ({ address, plan }) =>
      save('Save Plan', planFileName(address), (path) =>
        call('plan.save', { address, plan, path }),
      ),
    'door.openPlanFile': async (_, options) => {
      const path = await choose({
        title: 'Open a Plan',
        properties: ['openFile'],
        filters: [{ name: 'Plans', extensions: ['json'] }],
      });
      return path === null ? null : call('plan.load', { path }, options);
    },
  };
}
