import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { HostCommand } from './contract/host';
import { channels } from './contract/transport/channels';
import type { Bridge, Reply } from './contract/transport/messages';

const listeners = new Set<(command: HostCommand) => void>();
/** Commands that came before the page was listening. */
const waiting: HostCommand[] = [];

ipcRenderer.on(channels.command, (_, command: HostCommand) => {
  if (listeners.size === 0) waiting.push(command);
  for (const listener of listeners) listener(command);
});

const bridge: Bridge = {
  post: (request) => ipcRenderer.send(channels.request, request),
  onReply(listener) {
    ipcRenderer.on(channels.reply, (_, reply: Reply) => listener(reply));
  },
  onCommand(listener) {
    listeners.add(listener);
    for (const command of waiting.splice(0)) listener(command);
    return () => listeners.delete(listener);
  },
  pathOfFile: (file) => webUtils.getPathForFile(file),
};

contextBridge.exposeInMainWorld('lakewright', bridge);
