import { z } from 'zod';

const isObject = (value: unknown) => Object.prototype.toString.call(value) === '[object Object]';

/** For keys that come from a table. `z.record` drops one that is called `__proto__`. */
export function dictionary<Value extends z.ZodType>(value: Value) {
  return z
    .custom<object>(isObject, 'expected an object')
    .transform((members) => new Map(Object.entries(members)))
    .pipe(z.map(z.string(), value as z.ZodType<z.output<Value>>))
    .transform((members): Record<string, z.output<Value>> => Object.fromEntries(members));
}
