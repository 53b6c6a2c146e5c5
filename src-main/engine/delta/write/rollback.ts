import { nothingToChange } from '../../../contract/errors';
import { note, type PlanItem, type Risk, warning } from '../../../contract/plans';
import { numberText } from '../../codecs/json';
import type { StagedChange } from '../../model/commit';
import type { FileChanges } from '../../model/data-file';

import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import { CLUSTERING_DOMAIN, clusteringColumns, NO_CLUSTERING } from '../domains';
import { describeProtocol, supportedFeatures } from '../features';
import { constraintName, IDENTITY_MARK } from '../property-names';
import type { DeltaSnapshot } from '../snapshot';
import type { CommitDraft } from './commit';
import { addAgain, removeOf } from './file-actions';
import {
  batchText,
  markerActions,
  markerItems,
  markerRisks,
  unsentBatchRisks,
  type MarkerMoves,
} from './markers';
import { BOOKKEEPING } from './settled-metadata';
import { stage } from './staging';

/** What restore and revert have in common: going back to earlier files and metadata. */
export interface Rollback extends Pick<CommitDraft, 'operation' | 'parameters' | 'definition'> {
  files: FileChanges;
  /** The clustering domain afterwards. Other domains stay. */
  clustering: string | undefined;
  /** The streaming markers that move. The others stay. */
  markers: MarkerMoves;
  /** The applications whose batches are undone. */
  undoneStreams: string[];
  risks: Risk[];
}

function propertyItems(before: DeltaDefinition, after: DeltaDefinition): PlanItem[] {
  const keys = new Set(
    [before, after].flatMap(({ metadata }) => Object.keys(metadata.configuration)),
  );
  return [...keys].sort().map((key) => {
    const values = { before: before.property(key) ?? null, after: after.property(key) ?? null };
    const purpose = values.before === values.after ? BOOKKEEPING.get(key) : undefined;
    const constraint = constraintName(key);
    const topic = constraint === undefined ? 'property' : 'constraint';
    return { topic, key: constraint ?? key, ...values, ...(purpose && { note: purpose }) };
  });
}

function protocolText({ protocol }: DeltaDefinition): string {
  const named = protocol.writerFeatures
    ? ` (${[...supportedFeatures(protocol)].sort().join(', ')})`
    : '';
  return describeProtocol(protocol) + named;
}

function planItems(
  base: DeltaSnapshot,
  { definition, clustering, markers, undoneStreams }: Rollback,
): PlanItem[] {
  const both = (read: (side: DeltaDefinition) => string | null | undefined) => ({
    before: read(base.definition) || null,
    after: read(definition) || null,
  });
  const marks = definition.rawFields.flatMap(({ name, path }) => {
    const mark = both((side) =>
      numberText(side.rawFields.find((field) => field.path === path)?.metadata[IDENTITY_MARK]),
    );
    return {
      topic: 'property' as const,
      key: `Identity mark of ${name}`,
      ...mark,
      note: 'Identity values are never given out twice.',
    };
  });
  const staying = [...base.state.transactions].filter(([key]) => !markers.has(key));
  const kept = staying.sort().map(([key, batch]) => ({
    topic: 'streaming' as const,
    key,
    before: batchText(batch),
    after: batchText(batch),
    ...(undoneStreams.includes(key) && {
      note: 'The stream will not resend the batches that this undoes.',
    }),
  }));
  const items: PlanItem[] = [
    {
      topic: 'layout',
      key: 'Partitioning',
      ...both(({ metadata }) => metadata.partitionColumns.join(', ')),
    },
    {
      topic: 'layout',
      key: 'Clustering',
      before: base.clustering,
      after: clusteringColumns(clustering, definition.schema),
    },
    { topic: 'property', key: 'Table name', ...both(({ metadata }) => metadata.name) },
    { topic: 'property', key: 'Description', ...both(({ metadata }) => metadata.description) },
    ...propertyItems(base.definition, definition),
    ...marks,
    {
      topic: 'protocol',
      key: 'Protocol',
      ...both(protocolText),
      note: 'The protocol is never lowered.',
    },
    ...markerItems(base, markers),
    ...kept,
  ];
  return items.filter(({ before, after }) => before !== null || after !== null);
}

function planRisks(base: DeltaSnapshot, rollback: Rollback): Risk[] {
  const { definition, files, markers, undoneStreams } = rollback;
  const current = base.definition;
  const risks = [
    definition.metadata !== current.metadata &&
      warning(
        'metadata-changes',
        'The schema or properties change, so writes that are running now will fail, and streams may need a restart.',
      ),
    definition.protocol !== current.protocol &&
      warning(
        'protocol-rises',
        'Features that were dropped come back, which locks out engines that lack them.',
      ),
    current.uses('inCommitTimestamp') &&
      !definition.uses('inCommitTimestamp') &&
      warning(
        'commit-times-change',
        'In-commit timestamps are turned off, so time travel by timestamp will use file times for all versions.',
      ),
    ...unsentBatchRisks(undoneStreams, markers),
    ...markerRisks(base, markers),
    files.added.length + files.removed.length > 0 &&
      note(
        'streams-see-changes',
        'Streaming readers see this as a change to the data: they may stop, or read the returning rows a second time.',
      ),
  ];
  return risks.filter((risk) => risk !== false);
}

export function stageRollback(base: DeltaSnapshot, rollback: Rollback): StagedChange {
  const { operation, parameters, definition, files, clustering, markers } = rollback;
  const reclusters =
    (clustering ?? NO_CLUSTERING) !== (base.state.domains.get(CLUSTERING_DOMAIN) ?? NO_CLUSTERING);
  const isSameDefinition =
    definition.metadata === base.definition.metadata &&
    definition.protocol === base.definition.protocol;
  if (
    files.added.length + files.removed.length + markers.size === 0 &&
    isSameDefinition &&
    !reclusters
  ) {
    throw nothingToChange(
      `There is nothing to ${operation.toLowerCase()}: the table's files, schema and properties would stay as they are.`,
      `The table is at version ${base.version}. Choose another version from its history.`,
    );
  }
  const bytes = (side: FileChanges['added']) => side.reduce((total, file) => total + file.size, 0);
  const draft: CommitDraft = {
    operation,
    parameters,
    metrics: {
      numRestoredFiles: files.added.length,
      restoredFilesSize: bytes(files.added),
      numRemovedFiles: files.removed.length,
      removedFilesSize: bytes(files.removed),
    },
    definition,
    adds: files.added.map((file) => addAgain(DeltaFile.of(file))),
    removes: files.removed.map((file) => removeOf(DeltaFile.of(file))),
    transactions: markerActions(markers),
    domains: reclusters
      ? [{ domain: CLUSTERING_DOMAIN, configuration: clustering ?? NO_CLUSTERING, removed: false }]
      : [],
  };
  return stage(base, draft, {
    files,
    items: planItems(base, rollback),
    risks: [...rollback.risks, ...planRisks(base, rollback)],
  });
}

/** The applications that committed a batch after `older`, up to `newer`. */
export function streamsBetween(older: DeltaSnapshot, newer: DeltaSnapshot): string[] {
  return [...newer.state.transactions]
    .filter(([appId, batch]) => older.state.transactions.get(appId) !== batch)
    .map(([appId]) => appId)
    .sort();
}
