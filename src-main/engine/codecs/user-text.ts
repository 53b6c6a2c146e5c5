import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** As editors and shells save text: UTF-8, or UTF-16 with its mark. Bad bytes become U+FFFD. */
export function decodeUserText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}
