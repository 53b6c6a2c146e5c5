import type { ConnectionColour } from '../../../src-main/contract/connections';

/** The `data-tone` of each colour. */
export const toneOf: Record<ConnectionColour, string> = {
  grey: 'neutral',
  blue: 'accent',
  green: 'success',
  amber: 'warning',
  red: 'danger',
  violet: 'violet',
};
