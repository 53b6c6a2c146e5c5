// An Iceberg table of events, appended to every few hours. Only its metadata is written.
import { join } from 'node:path';
import { littleEndian } from './iceberg-avro.mjs';
import { CONTENT, IcebergLog, int, long, noise, START, text, uuid } from './iceberg-log.mjs';

const [DAY, INTERVAL] = [24 * 3_600_000, 6 * 3_600_000];
const REGIONS = ['ap-south', 'eu-central', 'eu-west', 'us-east'];
const CUSTOMERS = 10_000_000;
const DELETED_ROWS = 10;

const COLUMNS = Object.entries({
  id: 'long',
  at: 'timestamptz',
  region: 'string',
  customer: 'long',
  session: 'string',
  kind: 'string',
  url: 'string',
  amount: 'double',
  quantity: 'int',
  gift: 'boolean',
});
const SCHEMA = {
  type: 'struct',
  'schema-id': 0,
  fields: COLUMNS.map(([name, type], index) => ({ id: index + 1, name, required: false, type })),
};
const SPEC = [
  {
    field: { name: 'at_day', transform: 'day', 'source-id': 2, 'field-id': 1000 },
    avro: { type: 'int', logicalType: 'date' },
    bound: int,
  },
  {
    field: { name: 'region', transform: 'identity', 'source-id': 3, 'field-id': 1001 },
    avro: 'string',
    bound: text,
  },
];

const timeOf = (commit) => START + commit * INTERVAL;
const dayOf = (commit) => Math.floor(timeOf(commit) / DAY);
const double = (value) => littleEndian('writeDoubleLE', 8, value);
const byColumn = (values) => values.map((value, index) => ({ key: index + 1, value }));

/** Each commit's rows are sorted by customer within a region. */
function dataFile(table, commit, index, files) {
  const random = noise(`${commit} ${index}`);
  const draw = (slot, below) => random.readUInt32LE(slot * 4) % below;
  const hex = (from, length) => random.toString('hex', from, from + length);
  const region = REGIONS[index % REGIONS.length];
  const span = Math.floor(CUSTOMERS / Math.ceil(files / REGIONS.length));
  const customer = Math.floor(index / REGIONS.length) * span;
  const rows = 400_000 + draw(0, 200_000);
  const sizes = COLUMNS.map((_, column) => rows * (1 + column) + draw(column, rows));
  const [firstId, micros] = [commit * 100_000_000, timeOf(commit) * 1000];
  const day = new Date(timeOf(commit)).toISOString().slice(0, 10);
  const name = `${String(index).padStart(5, '0')}-${commit * files + index}-${uuid(`job ${commit}`)}`;
  const bounds = [
    [long(firstId + draw(1, 1000)), long(firstId + 99_999_000 + draw(2, 1000))],
    [long(micros + draw(3, 1e6)), long(micros + INTERVAL * 1000 - 1 - draw(4, 1e6))],
    [text(region), text(region)],
    [long(customer + draw(5, 50)), long(customer + span - 1 - draw(6, 50))],
    [text(`0000${hex(44, 6)}`), text(`ffff${hex(50, 6)}`)],
    [text('add-to-basket'), text('view')],
    [text(`/account/${hex(56, 3)}`), text(`/shop/${hex(59, 5)}`)],
    [double(draw(7, 100) / 100), double(draw(8, 1_000_000) / 100 + 1)],
    [int(1), int(1 + draw(9, 200))],
    [Buffer.of(0), Buffer.of(1)],
  ];
  return {
    content: CONTENT.data,
    file_path: `${table}/data/at_day=${day}/region=${region}/${name}-0-00001.parquet`,
    file_format: 'PARQUET',
    partition: { at_day: dayOf(commit), region },
    record_count: rows,
    file_size_in_bytes: sizes.reduce((total, size) => total + size),
    column_sizes: byColumn(sizes),
    value_counts: byColumn(sizes.map(() => rows)),
    null_value_counts: byColumn(sizes.map((_, column) => (column < 6 ? 0 : draw(column, 9000)))),
    nan_value_counts: [{ key: 8, value: 0 }],
    lower_bounds: byColumn(bounds.map(([lower]) => lower)),
    upper_bounds: byColumn(bounds.map(([, upper]) => upper)),
    split_offsets: [4],
    sort_order_id: 0,
  };
}

function deleteFile({ file_path, partition }, commit) {
  return {
    content: CONTENT.positions,
    file_path: file_path.replace('.parquet', `-${commit}-deletes.parquet`),
    file_format: 'PARQUET',
    partition,
    record_count: DELETED_ROWS,
    file_size_in_bytes: 1500,
    referenced_data_file: file_path,
  };
}

/** With `merges`, each commit also deletes rows of an older file. */
export function writeEvents(folder, { commits, filesEach, blockBytes, merges }) {
  const table = join(folder, 'warehouse/analytics/events');
  const log = new IcebergLog(table, {
    ...{ schema: SCHEMA, spec: SPEC, interval: INTERVAL, properties: { owner: 'events' } },
    ...{ commits, blockBytes, merges },
  });
  const written = [];
  for (let commit = 0; commit < commits; commit++) {
    const files = Array.from({ length: filesEach }, (_, index) =>
      dataFile(table, commit, index, filesEach),
    );
    const older = written[written.length >> 1];
    if (merges) written.push(...files);
    log.commit(older ? [...files, deleteFile(older, commit)] : files, {
      'spark.app.id': `application_${timeOf(commit)}_0001`,
      'changed-partition-count': REGIONS.length,
      'engine-name': 'spark',
    });
  }
  return { table, metadata: log.metadataPath(commits - 1) };
}
