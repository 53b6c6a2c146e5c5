import type { ConnectionStatus, SavedConnection } from '../../../src-main/contract/connections';
import type { TableAddress } from '../../../src-main/contract/tables';
import { host } from '../../calls/host';
import { query } from '../../calls/query.svelte';
import { revisedBy } from '../../calls/scope';
import type { AsyncCall } from '../../calls/task.svelte';

let changes = $state(0);

/** New commits change nothing about a connection, so its queries follow these changes alone. */
const scope = revisedBy(() => changes);

/** Makes a change to a connection, and then has everything that shows one load again. */
export async function changing<T>(change: Promise<T>): Promise<T> {
  try {
    return await change;
  } finally {
    changes++;
  }
}

export function savedConnections(): AsyncCall<SavedConnection[]> {
  return query('connection.list', () => ({}), scope);
}

/** Its value is null for a table on this machine. With `path`, it is that file's connection. */
export function connectionOf(
  address: () => TableAddress | undefined,
  path?: () => string | undefined,
): AsyncCall<ConnectionStatus | null> {
  const input = () => {
    const current = address();
    return current ? { address: current, path: path?.() } : null;
  };
  return query('connection.of', input, scope);
}

/** Why a change cannot be made through this connection yet. */
export function lockOn(connection: ConnectionStatus | null | undefined): string | undefined {
  return connection?.writable === false ? 'The connection is read-only.' : undefined;
}

export function setWritable(id: string, writable: boolean, confirmWriters: boolean) {
  return changing(host.call('connection.setWritable', { id, writable, confirmWriters }));
}
