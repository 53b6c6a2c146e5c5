import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { emptyTables, ourWriter, runWriter } from '../../support/writers';
import { python } from '../harness';
import { PYTHON } from '../harness/install';

const PROCESSES = 8;
/** PyIceberg is slow in a crowd. LAKEWRIGHT_CROWD=400 gives it the full run. */
const ICEBERG_COMMITS = Number(process.env.LAKEWRIGHT_CROWD ?? 48);

const peers = {
  Delta: {
    commits: 400,
    open: `
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import CommitFailedError as Lost
append = lambda rows: write_deltalake(address["table"], rows, mode="append")
read = lambda: DeltaTable(address["table"]).to_pyarrow_table()`,
  },
  'Iceberg in SQLite': {
    commits: ICEBERG_COMMITS,
    open: `
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException as Lost
import sqlite3
[(name,)] = sqlite3.connect(address["catalog"][len("sqlite:///"):]).execute("SELECT DISTINCT catalog_name FROM iceberg_tables").fetchall()
catalog = SqlCatalog(name, uri=address["catalog"])
append = lambda rows: catalog.load_table(address["table"]).append(rows)
read = lambda: catalog.load_table(address["table"]).scan().to_arrow()`,
  },
};

const peerWriter = (open) => `
import json, os, sys, pyarrow as pa
address, ids = json.loads(sys.argv[1])
${open}
for id in ids:
    while True:
        try:
            append(pa.table({"id": [id, id], "region": ["eu", "us"]}))
            break
        except Lost:
            pass
    print(id, flush=True)
os._exit(0)`;

const write = ourWriter();
const twice = (ids) => ids.flatMap((id) => [id, id]);
const ascending = (ids) => ids.toSorted((a, b) => a - b);

test.each(Object.keys(peers))(
  '%s: eight processes commit at once, and each commit is there whole and once',
  async (kind) => {
    const { commits, open } = peers[kind];
    const table = await emptyTables[kind]();
    const { address } = table;
    const all = Array.from({ length: commits }, (_, id) => id);
    const writers = Array.from({ length: PROCESSES }, (_, index) => {
      const ids = all.filter((id) => id % PROCESSES === index);
      return index % 2 === 0
        ? write({ address, ids })
        : runWriter(PYTHON, ['-c', peerWriter(open), JSON.stringify([address, ids])]);
    });
    const ended = Promise.allSettled(writers);

    // A commit is two rows in two files, so a reader that saw part of one would see an id once.
    const sizes = new Set();
    for (let before = []; !(await Promise.race([ended, setTimeout(Math.max(250, commits * 2))]));) {
      const ids = await table.ids();
      expect(ids).toEqual(twice([...new Set(ids)]));
      const present = new Set(ids);
      expect(before.filter((id) => !present.has(id))).toEqual([]);
      sizes.add((before = ids).length);
    }
    expect(sizes.size).toBeGreaterThan(2);

    const acknowledged = (await Promise.all(writers)).flatMap((writer) => writer.acknowledged);
    expect(ascending(acknowledged)).toEqual(all);
    expect(await table.ids()).toEqual(twice(all));
    const theirs = await python(`${open}\nread()["id"].to_pylist()`, { address });
    expect(ascending(theirs.map(Number))).toEqual(twice(all));
    const history = await table.call('conflicts.history', { limit: 1000 });
    expect(history.commits.filter(({ category }) => category === 'append')).toHaveLength(commits);
    expect(
      history.writers.find(({ name }) => name?.startsWith('Lakewright')).races,
    ).toBeGreaterThan(0);
  },
);
