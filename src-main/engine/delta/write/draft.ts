import { refuse, unsafe } from '../../../contract/errors';
import { type Risk, warning } from '../../../contract/plans';
import type { EngineContext } from '../../context';
import { createdMeanwhile, type NewTableSpec, type TableDraft } from '../../model/creation';
import { allFields } from '../../model/schema';
import type { WrittenFile } from '../../model/writing';
import { DeltaDefinition } from '../definition';
import { raisedProtocol } from '../evolution/upgrades';
import { describeProtocol } from '../features';
import { DeltaLog } from '../log/log';
import { MAPPING_MODE } from '../property-names';
import { NEEDS_MAPPING } from '../schema';
import { buildCommit, publishCommit, type CommitDraft } from './commit';
import { firstProperties, newDefinition } from './create';
import { addForNewFile, fileLayout } from './new-files';

function risksOf({ protocol, mappingMode }: DeltaDefinition, awkward: string | undefined): Risk[] {
  const risks: Risk[] = [];
  if (awkward !== undefined && mappingMode !== 'none') {
    const message = `The name "${awkward}" needs column mapping, which older readers refuse. Rename the column to do without.`;
    risks.push(warning('column-mapping', message));
  }
  if (protocol.readerFeatures?.includes('timestampNtz')) {
    const message =
      'A timestamp without a zone needs reader version 3, which older readers refuse. Give the column the type timestamp to read its values as UTC instead.';
    risks.push(warning('zoneless-timestamp', message));
  }
  return risks;
}

function firstCommit(
  log: DeltaLog,
  definition: DeltaDefinition,
  plan: NewTableSpec,
  add: WrittenFile[],
): CommitDraft {
  const partitionBy = JSON.stringify(plan.partitioning ?? []);
  const total = (measure: 'records' | 'size') => add.reduce((sum, file) => sum + file[measure], 0);
  const creation = add.length > 0 ? 'CREATE TABLE AS SELECT' : 'CREATE TABLE';
  return {
    operation: plan.adopts ? 'CONVERT' : creation,
    parameters: plan.adopts
      ? { numFiles: String(add.length), partitionedBy: partitionBy, sourceFormat: 'parquet' }
      : { partitionBy, properties: JSON.stringify(plan.properties ?? {}) },
    metrics: {
      [plan.adopts ? 'numConvertedFiles' : 'numFiles']: add.length,
      numOutputRows: total('records'),
      numOutputBytes: total('size'),
    },
    isBlindAppend: true,
    definition,
    adds: add.map((file) => addForNewFile(log, definition, file)),
    removes: [],
    domains: [],
  };
}

/** Version 0 holds the definition and the files together. */
export function draftTable(context: EngineContext, root: string, plan: NewTableSpec): TableDraft {
  const awkward = allFields(plan.schema).find(({ name }) => NEEDS_MAPPING.test(name))?.name;
  const chosen = firstProperties(plan);
  const properties = { ...(awkward && { [MAPPING_MODE]: 'name' }), ...chosen.properties };
  const least = newDefinition(context, { ...plan, properties }, plan.adopts);
  const definition = new DeltaDefinition(raisedProtocol(least, chosen.features), least.metadata);
  refuse(definition.appendRefusal());
  if (plan.adopts && definition.mappingMode === 'id')
    throw unsafe('Files that exist already are found by name.', `Set ${MAPPING_MODE} to name.`);
  const log = new DeltaLog(context, root);
  const target = { schema: definition.schema, layout: fileLayout(log, definition) };
  const protocol = describeProtocol(definition.protocol);
  return {
    ...target,
    items: [{ topic: 'protocol', key: 'Protocol', before: null, after: protocol }],
    risks: [
      ...risksOf(definition, awkward),
      ...chosen.notes,
      ...(plan.adopts ? [] : target.layout.notes),
    ],
    honoursLegacyCalendar: true,
    async commit(fill, task, options) {
      const files = await fill(target);
      try {
        task.signal.throwIfAborted();
        const draft = firstCommit(log, definition, plan, files.add);
        const result = await publishCommit(log, await buildCommit(context, null, draft, options));
        if (result.outcome !== 'conflicted') return result;
      } catch (error) {
        await files.discard();
        throw error;
      }
      await files.discard();
      return createdMeanwhile(root);
    },
  };
}
