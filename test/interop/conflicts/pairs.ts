/** The operations that the engines race, on a table with two files in each of `eu` and `us`. */
export const OPERATIONS = {
  'append eu': { kind: 'append', where: "region = 'eu' AND id = 20" },
  'append us': { kind: 'append', where: "region = 'us' AND id = 21" },
  'overwrite eu': { kind: 'overwrite', where: "region = 'eu'" },
  'delete 1': { kind: 'delete', where: "region = 'eu' AND id = 1" },
  'delete 2': { kind: 'delete', where: "region = 'eu' AND id = 2" },
  'delete 5': { kind: 'delete', where: "region = 'us' AND id = 5" },
  'update eu': { kind: 'update', where: "region = 'eu'" },
  'merge eu': { kind: 'merge', where: "region = 'eu'" },
  'compact eu': { kind: 'compaction', where: "region = 'eu'" },
  schema: { kind: 'schema' },
};

export const FILES = [
  ['eu', 1, 2],
  ['eu', 3, 4],
  ['us', 5, 6],
  ['us', 7, 8],
];

export const everyPair = (winners, losers = winners) =>
  winners.flatMap((winner) => losers.map((loser) => [winner, loser]));

/** Our verdicts on each pair, to be taken before the engine changes the table. */
export async function ourVerdicts(table, pairs, operations = OPERATIONS) {
  const verdicts = [];
  for (const [winner, loser] of pairs) {
    const scenario = { a: operations[winner], b: operations[loser] };
    verdicts.push((await table.call('conflicts.whatIf', { scenario })).aFirst);
  }
  return verdicts;
}

/** `errors` holds the engine's exception for each pair, or null where both landed. */
export function differences(pairs, verdicts, errors) {
  return pairs.flatMap(([winner, loser], index) =>
    (verdicts[index].verdict === 'conflict') === (errors[index] !== null)
      ? []
      : [`${winner}, then ${loser}: the engine ${errors[index] === null ? 'commits' : 'fails'}`],
  );
}
