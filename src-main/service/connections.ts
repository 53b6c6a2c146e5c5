import { outsideRoots } from '../contract/errors';
import type { Method } from '../contract/methods';
import { findPlace } from '../engine/storage/buckets/place';
import type { Connections } from '../engine/storage/connections/connections';
import {
  browse,
  describeConnection,
  removeConnection,
  saveConnection,
} from '../engine/storage/connections/editing';
import type { Engine, Handlers } from './engine';

/** A browser must not be able to aim the server, or its user's credentials, at a host. */
function editable({ stores }: Engine): Connections {
  if (!stores.isConfined) return stores.connections;
  throw outsideRoots(
    'This server reaches only the buckets that it was started with.',
    'Name the bucket when you run `lakewright serve`.',
  );
}

export const connectionHandlers: Handlers<Method & `connection.${string}`> = {
  async 'connection.list'({ stores: { connections, isConfined } }) {
    const records = isConfined ? [] : await connections.saved.all();
    return records.map((record) => describeConnection(connections, record));
  },

  'connection.save': async (engine, draft) => saveConnection(editable(engine), draft),

  async 'connection.remove'(engine, { id }) {
    await removeConnection(editable(engine), id);
    return null;
  },

  'connection.browse': async (engine, request, { signal }) =>
    browse(editable(engine), request, signal),

  async 'connection.of'({ stores: { connections }, tables }, { address, path }, task) {
    const location =
      path ??
      (address.catalog === undefined ? address.table : (await tables.open(address, task)).location);
    const place = findPlace(location);
    return place ? connections.statusOf((await connections.route(place)).connection) : null;
  },

  'connection.setWritable': ({ stores }, { id, writable, confirmWriters = false }) =>
    stores.connections.setWritable(id, writable, confirmWriters),

  'connection.confirmWriters'({ stores }) {
    stores.connections.allowAllWrites();
    return Promise.resolve(null);
  },
};
