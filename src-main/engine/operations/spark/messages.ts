import protobuf from 'protobufjs/light.js';

/** The little of Spark Connect's protocol that Lakewright speaks. Other fields are passed over. */

type Field = [id: number, type: string, rule?: 'repeated'];

const caller: Record<string, Field> = { sessionId: [1, 'string'], user: [2, 'User'] };

const MESSAGES = {
  User: { id: [1, 'string'] },
  Sql: { query: [1, 'string'] },
  Relation: { sql: [10, 'Sql'] },
  Plan: { root: [1, 'Relation'] },
  Execute: { ...caller, plan: [3, 'Plan'], client: [4, 'string'], operationId: [6, 'string'] },
  Batch: { data: [2, 'bytes'] },
  Stage: { tasks: [2, 'uint32'], completed: [3, 'uint32'] },
  Progress: { stages: [1, 'Stage', 'repeated'] },
  Executed: { batch: [2, 'Batch'], progress: [18, 'Progress'] },
  Pair: { key: [1, 'string'], value: [2, 'string'] },
  Pairs: { pairs: [1, 'Pair', 'repeated'] },
  Operation: { set: [1, 'Pairs'] },
  Config: { ...caller, operation: [3, 'Operation'], client: [4, 'string'] },
  Interrupt: { ...caller, client: [3, 'string'], type: [4, 'uint32'] },
  Release: { ...caller, client: [3, 'string'] },
  Unread: {},
} satisfies Record<string, Record<string, Field>>;

/** Interrupts everything in the session. */
export const INTERRUPT_ALL = 1;

export interface Executed {
  batch?: { data: Uint8Array } | null;
  progress?: { stages: { tasks: number; completed: number }[] } | null;
}

const root = new protobuf.Root();
for (const [name, fields] of Object.entries<Record<string, Field>>(MESSAGES)) {
  const message = new protobuf.Type(name);
  for (const [field, [id, type, rule]] of Object.entries(fields))
    message.add(new protobuf.Field(field, id, type, rule));
  root.add(message);
}

type Method<Reply> = readonly [
  path: string,
  encode: (value: object) => Buffer,
  decode: (bytes: Buffer) => Reply,
];

function method<Reply>(
  name: string,
  request: keyof typeof MESSAGES,
  reply: keyof typeof MESSAGES,
): Method<Reply> {
  const encode = (value: object) => Buffer.from(root.lookupType(request).encode(value).finish());
  const decode = (bytes: Buffer) => root.lookupType(reply).decode(bytes) as Reply;
  return [`/spark.connect.SparkConnectService/${name}`, encode, decode];
}

export const METHODS = {
  execute: method<Executed>('ExecutePlan', 'Execute', 'Executed'),
  config: method<unknown>('Config', 'Config', 'Unread'),
  interrupt: method<unknown>('Interrupt', 'Interrupt', 'Unread'),
  release: method<unknown>('ReleaseSession', 'Release', 'Unread'),
};
