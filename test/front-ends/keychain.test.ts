// Electron's safeStorage is a mock here, since a test machine has no keyring.
import { afterEach, describe, expect, test, vi } from 'vitest';
import { systemKeychain } from '../../src-main/shell/keychain';

const electron = vi.hoisted(() => ({ safeStorage: {} }));
vi.mock('electron', () => electron);

function callsSealingWith(prefix: string | null) {
  const refuse = () => {
    throw new Error('The keychain is locked.');
  };
  const encrypt = prefix ? (text) => Buffer.from(prefix + text) : refuse;
  const decrypt = prefix ? (sealed) => String(sealed).slice(3) : refuse;
  return {
    synchronous: { encryptString: encrypt, decryptString: decrypt },
    asynchronous: {
      encryptStringAsync: async (text) => encrypt(text),
      decryptStringAsync: async (sealed) => ({ result: decrypt(sealed), shouldReEncrypt: false }),
    },
  };
}

const { platform } = process;
const runOn = (value) => Object.defineProperty(process, 'platform', { value });
afterEach(() => runOn(platform));

describe.each(['synchronous', 'asynchronous'])('with only the %s calls', (calls) => {
  test('secrets are stored as version 0.1 stored them', async () => {
    electron.safeStorage = callsSealingWith('v11')[calls];
    expect(await systemKeychain.seal('secret')).toBe(btoa('v11secret'));
    expect(await systemKeychain.open(btoa('v11secret'))).toBe('secret');
  });

  test("Chromium's built-in password on Linux is no keychain", async () => {
    electron.safeStorage = callsSealingWith('v10')[calls];
    runOn('linux');
    expect(await systemKeychain.seal('secret')).toBeNull();
    runOn('darwin');
    expect(await systemKeychain.seal('secret')).toBe(btoa('v10secret'));
  });

  test('nor is one that is locked', async () => {
    electron.safeStorage = callsSealingWith(null)[calls];
    expect([await systemKeychain.seal('secret'), await systemKeychain.open('')]).toEqual([
      null,
      null,
    ]);
  });
});
