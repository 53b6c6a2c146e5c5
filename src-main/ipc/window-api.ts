import { z } from 'zod';
import { LakewrightError } from '../contract/errors';
import { windowInputs } from '../contract/methods';
import { doorInputs, type DoorHandlers, type DoorMethod } from '../contract/transport/door-methods';
import type { Send } from '../contract/transport/messages';

/** All that a window can call. The service validates its inputs, and this the shell's. */
export function windowApi(engine: Send, door: DoorHandlers): Send {
  return async (method, input, options = {}) => {
    if (Object.hasOwn(windowInputs, method)) return engine(method, input, options);
    const handler = Object.hasOwn(door, method) ? door[method as DoorMethod] : undefined;
    if (!handler) throw new LakewrightError('invalid-input', `A window cannot call ${method}.`);
    const { data, error } = doorInputs[method as DoorMethod].safeParse(input);
    if (error) {
      throw new LakewrightError(
        'invalid-input',
        `Bad input for ${method}: ${z.prettifyError(error)}`,
      );
    }
    return handler(data as never, options);
  };
}
