import { type LakewrightError, notSupported } from '../../../contract/errors';
import { parseJson, stringifyJson } from '../../codecs/json';
import type { StagedChange } from '../../model/commit';
import type { FileChanges } from '../../model/data-file';
import { revertBlocked } from '../../model/outcomes';
import { childrenOf, type Field } from '../../model/schema';
import { readsAs } from '../../model/widening';
import { firstWhere } from '../../util/collections';
import type { Task } from '../../util/task';
import { changedFiles } from '../changed-files';
import type { DeltaDefinition } from '../definition';
import { CLUSTERING_DOMAIN, clusteringPaths } from '../domains';
import { withoutStatistics } from '../evolution/clustering';
import type { Metadata } from '../log/actions';
import { versionRange } from '../log/listing';
import { constraintName, IDENTITY_MARK } from '../property-names';
import { rawFields } from '../schema';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';
import { isWidenedOffRecord, revertedProtocol } from './dropped-features';
import { markersUndone } from './markers';
import { vacuumRisks } from './retention';
import { stageRollback, streamsBetween } from './rollback';
import { BOOKKEEPING, settleDefinition } from './settled-metadata';

const RULES_ON_COLUMNS = [
  'delta.invariants',
  'delta.generationExpression',
  '__CHAR_VARCHAR_TYPE_STRING',
];

/** The parts of the table that a commit can change independently, each as text. */
function parts({ definition, state }: DeltaSnapshot): Map<string, string | undefined> {
  const { schemaString, partitionColumns, configuration, name, description } = definition.metadata;
  const schema = parseJson(schemaString ?? 'null');
  // Every append moves an identity mark, and that is no change of schema.
  for (const { metadata } of rawFields(schema)) metadata[IDENTITY_MARK] = undefined;
  return new Map([
    ['the schema', stringifyJson([schema, partitionColumns])],
    ['the clustering', state.domains.get(CLUSTERING_DOMAIN)],
    ['the name', name ?? undefined],
    ['the description', description ?? undefined],
    ...Object.entries(configuration)
      .filter(([key]) => !BOOKKEEPING.has(key))
      .map(([key, value]) => [`the property ${key}`, value] as const),
  ]);
}

function changedParts(from: DeltaSnapshot, to: DeltaSnapshot): string[] {
  const [before, after] = [parts(from), parts(to)];
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (part) => before.get(part) !== after.get(part),
  );
}

function isStricter(from: Field[], to: Field[]): boolean {
  return to.some((field) => {
    const earlier = from.find(({ identity }) => identity === field.identity);
    if (!earlier) return !field.nullable;
    return (
      (earlier.nullable && !field.nullable) ||
      isStricter(childrenOf(earlier.type), childrenOf(field.type))
    );
  });
}

function losesColumns(from: Field[], to: Field[]): boolean {
  return from.some((field) => {
    const later = to.find(({ identity }) => identity === field.identity);
    return !later || losesColumns(childrenOf(field.type), childrenOf(later.type));
  });
}

function rowRules({ metadata, rawFields: fields }: DeltaDefinition): string[] {
  return [
    ...Object.entries(metadata.configuration)
      .filter(([key]) => constraintName(key) !== undefined)
      .map(([, condition]) => condition),
    ...fields.flatMap(({ path, metadata: column }) =>
      RULES_ON_COLUMNS.filter((key) => key in column).map((key) =>
        stringifyJson([path, column[key]]),
      ),
    ),
  ];
}

/** Why files written under one definition cannot be live under another, if they cannot. */
function mismatch(written: DeltaDefinition, live: DeltaDefinition): string | undefined {
  const partitioning = ({ partitionFields }: DeltaDefinition) =>
    stringifyJson(partitionFields.map(({ identity }) => identity));
  const asStruct = ({ schema }: DeltaDefinition) => ({ kind: 'struct', fields: schema }) as const;
  if (partitioning(written) !== partitioning(live)) return 'the partitioning';
  if (
    written.mappingMode !== live.mappingMode &&
    (written.mappingMode !== 'none' || live.mappingMode !== 'name')
  )
    return 'the column mapping';
  if (!readsAs(asStruct(written), asStruct(live)) || isWidenedOffRecord(written, live))
    return 'column types';
  if (
    ['icebergCompatV1', 'icebergCompatV2'].some(
      (feature) => live.uses(feature) && !written.uses(feature),
    )
  )
    return 'Iceberg compatibility';
  const known = rowRules(written);
  const isTighter =
    isStricter(written.schema, live.schema) || rowRules(live).some((rule) => !known.includes(rule));
  return isTighter ? 'constraints' : undefined;
}

class Revert {
  readonly changed: string[];

  constructor(
    private readonly commit: DeltaSnapshot,
    private readonly parent: DeltaSnapshot,
    private readonly undo: FileChanges,
  ) {
    this.changed = changedParts(parent, commit);
  }

  /** Why the commits up to `later` prevent the revert, as the end of a sentence. */
  async obstacle(later: DeltaSnapshot, task: Task): Promise<string | undefined> {
    const { commit, parent, changed } = this;
    const since = changedParts(commit, later);
    const overlap = since.find((part) => changed.includes(part));
    if (overlap !== undefined) return `changed ${overlap} again`;
    const namesColumns = (part: string) =>
      /^the (schema|clustering|property delta\.(constraints\.|dataSkippingStatsColumns))/.test(
        part,
      );
    const dependant = since.find(
      (part) =>
        namesColumns(part) &&
        (part === 'the schema' ? changed.some(namesColumns) : changed.includes('the schema')),
    );
    if (dependant !== undefined)
      return `changed ${dependant}, and the two changes depend on each other`;

    const reverted = this.definitionOn(later);
    const clustering = clusteringPaths(later.state.domains.get(CLUSTERING_DOMAIN));
    const unindexed = ({ schema, metadata }: DeltaDefinition) =>
      withoutStatistics({ schema, properties: metadata.configuration, clustering }).length;
    if (since.includes('the clustering') && unindexed(reverted) > unindexed(later.definition))
      return 'changed the clustering, which needs the statistics that would no longer be collected';
    const returning =
      this.undo.added.length > 0 ? mismatch(parent.definition, reverted) : undefined;
    if (returning !== undefined)
      return `changed ${returning}, which the returning rows may not fit`;
    const staying = losesColumns(later.schema, reverted.schema)
      ? 'columns'
      : mismatch(later.definition, reverted);
    if (staying !== undefined && (await changedFiles(commit, later, task)).added.length > 0) {
      return `added rows that depend on its change to ${staying}`;
    }
    return undefined;
  }

  /** `later`'s definition, with the parts that the commit changed put back. */
  definitionOn(later: DeltaSnapshot): DeltaDefinition {
    const source = (part: string) =>
      (this.changed.includes(part) ? this.parent : later).definition.metadata;
    const keys = new Set([later, this.parent].flatMap(({ properties }) => Object.keys(properties)));
    const metadata: Metadata = {
      ...later.definition.metadata,
      name: source('the name').name,
      description: source('the description').description,
      schemaString: source('the schema').schemaString,
      partitionColumns: source('the schema').partitionColumns,
      configuration: Object.fromEntries(
        [...keys].flatMap((key) =>
          Object.entries(source(`the property ${key}`).configuration).filter(
            ([found]) => found === key,
          ),
        ),
      ),
    };
    return settleDefinition(
      later.definition,
      {
        protocol: revertedProtocol(this.parent, this.commit, later, metadata, this.undo),
        metadata,
      },
      `revert version ${this.commit.version}`,
    );
  }
}

async function blockedBy(
  revert: Revert,
  commit: DeltaSnapshot,
  base: DeltaSnapshot,
  task: Task,
): Promise<LakewrightError> {
  const versions = await Versions.list(base.log);
  const later = versionRange(commit.state.version + 1, base.state.version);
  const obstacleAt = async (version: number) =>
    revert.obstacle(await versions.snapshot(version, task), task);
  const culprit =
    later[await firstWhere(later, async (version) => (await obstacleAt(version)) !== undefined)] ??
    base.state.version;
  return revertBlocked(
    'version',
    commit.version,
    String(culprit),
    (await obstacleAt(culprit)) ?? 'changed the table',
  );
}

export async function stageRevert(
  base: DeltaSnapshot,
  commit: DeltaSnapshot,
  parent: DeltaSnapshot,
  undo: FileChanges,
  task: Task,
): Promise<StagedChange> {
  const first = String(parent.state.version + 1);
  if (commit.state.version <= parent.state.version)
    throw notSupported(`Version ${commit.version} does not follow version ${parent.version}.`);
  const revert = new Revert(commit, parent, undo);
  if ((await revert.obstacle(base, task)) !== undefined)
    throw await blockedBy(revert, commit, base, task);
  return stageRollback(base, {
    operation: 'REVERT',
    parameters: { version: first, ...(commit.version !== first && { through: commit.version }) },
    definition: revert.definitionOn(base),
    files: undo,
    clustering: (revert.changed.includes('the clustering') ? parent : base).state.domains.get(
      CLUSTERING_DOMAIN,
    ),
    markers: await markersUndone(base, Number(first), commit.state.version, task),
    undoneStreams: streamsBetween(parent, commit),
    risks: await vacuumRisks(base, commit, undo),
  });
}
