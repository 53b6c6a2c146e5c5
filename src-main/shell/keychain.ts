/* eslint-disable @typescript-eslint/no-deprecated -- Electron 41 has only the synchronous calls. */
import { safeStorage } from 'electron';
import type { Keychain } from '../engine/storage/connections/saved';

/** With no keyring on Linux, Chromium encrypts with a password that is in its source. */
function isReal(): boolean {
  const isPretend =
    process.platform === 'linux' && safeStorage.getSelectedStorageBackend() === 'basic_text';
  return !isPretend && safeStorage.isEncryptionAvailable();
}

/** A keychain that is locked, or that refuses us, counts as none. */
function ifAvailable(work: () => string): Promise<string | null> {
  try {
    return Promise.resolve(isReal() ? work() : null);
  } catch {
    return Promise.resolve(null);
  }
}

export const systemKeychain: Keychain = {
  seal: (text) => ifAvailable(() => safeStorage.encryptString(text).toString('base64')),
  open: (sealed) => ifAvailable(() => safeStorage.decryptString(Buffer.from(sealed, 'base64'))),
};
