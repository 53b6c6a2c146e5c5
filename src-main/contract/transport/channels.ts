/** Electron's IPC channels. Kept in their own file so that the preload script needs no library. */
export const channels = {
  request: 'lakewright:request',
  reply: 'lakewright:reply',
  command: 'lakewright:command',
} as const;
