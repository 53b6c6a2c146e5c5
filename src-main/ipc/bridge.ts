import type { WebContents } from 'electron';
import { channels } from '../contract/transport/channels';
import type { Send } from '../contract/transport/messages';
import { Responder } from './responder';

/** Answers one window's requests, as long as they come from the top frame of our own page. */
export function answerWindow(contents: WebContents, origin: string, api: Send): void {
  const responder = new Responder(api, (reply) => {
    if (!contents.isDestroyed()) contents.send(channels.reply, reply);
  });
  contents.ipc.on(channels.request, ({ senderFrame }, message) => {
    if (senderFrame?.parent === null && senderFrame.origin === origin) responder.receive(message);
  });
  const cancelAll = () => void responder.cancelAll();
  contents.on('did-navigate', cancelAll);
  contents.on('render-process-gone', cancelAll);
  contents.on('destroyed', cancelAll);
}
