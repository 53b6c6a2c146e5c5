export const ROWS_A_DAY = 250_000;

/** Values are hashes of the row's number, so every run has the same data. */
export function orders(rows) {
  const pick = (salt, ...words) =>
    `['${words.join("', '")}'][1 + (hash(id, ${salt}) % ${words.length})::INT]`;
  return `
    SELECT id, DATE '2026-01-01' + (id // ${ROWS_A_DAY})::INT AS day,
      TIMESTAMPTZ '2026-01-01 00:00:00Z' + to_microseconds(id * ${86_400e6 / ROWS_A_DAY}) AS placed,
      (hash(id, 1) % 1000000)::BIGINT AS customer, 'sku-' || hash(id, 2) % 5000 AS product,
      ${pick(3, 'europe', 'north-america', 'asia', 'oceania')} AS region,
      ${pick(4, 'paid', 'shipped', 'delivered', 'returned', 'cancelled')} AS status,
      (1 + hash(id, 5) % 9)::INT AS quantity, ((hash(id, 6) % 100000) / 100)::DECIMAL(12, 2) AS price
    FROM range(${rows}) AS numbers(id)`;
}
