import { z } from 'zod';
import { invalidInput, LakewrightError } from '../contract/errors';
import { windowMethods } from '../contract/methods';
import type { Send } from '../contract/transport/messages';
import {
  shellMethods,
  type ShellHandlers,
  type ShellMethod,
} from '../contract/transport/shell-methods';

/** All that a window can call. The service validates its inputs, and this the shell's. */
export function windowApi(engine: Send, handlers: ShellHandlers): Send {
  return async (method, input, options = {}) => {
    if (Object.hasOwn(windowMethods, method)) return engine(method, input, options);
    const handler = Object.hasOwn(handlers, method) ? handlers[method as ShellMethod] : undefined;
    if (!handler) throw new LakewrightError('invalid-input', `A window cannot call ${method}.`);
    const { data, error } = shellMethods[method as ShellMethod].input.safeParse(input);
    if (error) {
      throw invalidInput(`Bad input for ${method}: ${z.prettifyError(error)}`);
    }
    return handler(data as never, options);
  };
}
