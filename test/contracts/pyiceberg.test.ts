import { expect, test } from 'vitest';
import {
  commitOrFail,
  definition,
  idsIn,
  mainOf,
  registryWith,
  setRef,
  task,
} from '../engine/catalogs/fixtures';
import { python } from '../interop/harness';
import { envFor, freshNamespace, useServers } from './servers';

const { settingsFor } = useServers();

test.each(['sqlite', 'postgresql', 'rest'])(
  'PyIceberg and we commit after each other in a %s catalog',
  async (kind) => {
    const settings = await settingsFor(kind);
    const catalog = await registryWith({ env: envFor(settings) }).resolve('lake');
    const shop = freshNamespace();
    const pointer = await catalog.create({ namespace: [shop], name: 'orders' }, definition());
    const appendRow = (id) =>
      python(
        `
import pyarrow as pa
from pyiceberg.catalog import load_catalog
catalog = load_catalog("lake", **settings)
assert (shop,) in catalog.list_namespaces()
assert catalog.list_tables(shop) == [(shop, "orders")]
table = catalog.load_table((shop, "orders"))
table.append(pa.table({"id": [id], "region": ["eu"]}))
catalog.close()
sorted(table.scan().to_arrow()["id"].to_pylist())`,
        { settings, shop, id },
      );

    expect(await appendRow(1)).toEqual([1]);
    const good = mainOf(await pointer.load(task));
    expect(await appendRow(2)).toEqual([1, 2]);
    const bad = mainOf(await pointer.load(task));
    await commitOrFail(pointer, { requirements: [], updates: [setRef('main', good)] });
    expect(await appendRow(3)).toEqual([1, 3]);
    const table = await pointer.load(task);
    expect(idsIn(table.metadata['snapshot-log'])).toEqual([good, bad, good, mainOf(table)]);
  },
);
