import { z } from 'zod';

interface MethodDefinition<Input, Output> {
  input: Input;
  /** Never set: it only carries the type. Results come from our own code, and are not validated. */
  output?: Output;
}

/** Defines a method by the members of its input, and then by the type of its result. */
export function takes<Shape extends z.ZodRawShape>(shape: Shape) {
  const input = z.strictObject(shape);
  return { returns: <Output>(): MethodDefinition<typeof input, Output> => ({ input }) };
}
