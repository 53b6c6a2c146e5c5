import { refusalMessages, type Column, type Ref, type TableInfo } from '../../contract/tables';
import { shownType } from '../../contract/type-names';
import type { CliCommand } from '../command';
import { addressOf, type TableOptions, type VersionOptions } from '../options';
import { facts, grid } from '../text/grid';
import { bold, dim, section, type Line, type Span } from '../text/lines';
import { historyLines } from '../text/schema';
import { time, totals } from '../text/values';

function versionText({ version, latestVersion, timestamp }: TableInfo): string {
  if (version === null) return 'none yet';
  const latest =
    version === latestVersion ? 'the latest' : `the latest is ${latestVersion ?? 'none'}`;
  return `${version}${timestamp ? `, ${time(timestamp)}` : ''} (${latest})`;
}

function columnRow({ name, type, declaredType, nullable, comment }: Column): Span[] {
  return [name, declaredType ?? shownType(type), nullable ? '' : 'not null', dim(comment ?? '')];
}

function refLines(refs: Ref[]): Line[] {
  return grid(
    refs.map(({ kind, name, version, isDefault }) => [
      dim(kind),
      name,
      version,
      dim(isDefault ? 'default' : ''),
    ]),
  );
}

function infoLines(info: TableInfo): Line[] {
  const features = info.features.map(({ title, description, active }) => [
    title,
    dim(active ? description : 'Allowed, but not in use.'),
  ]);
  const refusals = refusalMessages(info).map((message) => [message]);
  return [
    [bold(info.name)],
    ...(info.description ? [[info.description]] : []),
    [],
    ...facts([
      ['Format', `${info.traits.title} (${info.protocol})`],
      [info.traits.versionNoun.replace(/^./, (first) => first.toUpperCase()), versionText(info)],
      ['Holds', totals(info)],
      ['Partitioned by', info.partitioning.join(', ')],
      ['Location', info.location],
      ['Catalog', info.address.catalog],
      ['Id', info.id],
      ...info.facts.map(({ label, value }): [string, string] => [label, value]),
    ]),
    ...section('Columns', grid(info.columns.map(columnRow))),
    ...section('Branches and tags', refLines(info.refs)),
    ...section('Features', grid(features)),
    ...section('Properties', grid(Object.entries(info.properties))),
    ...section('Refused on this table', grid(refusals)),
  ];
}

export function addInfo(program: CliCommand): void {
  program
    .tableCommand('info', 'Describe a table, from its metadata alone')
    .atOption()
    .jsonOption('format, version, columns, files, rows, bytes, properties and more')
    .runs(async ({ call, output }, table: string, options: VersionOptions) => {
      const info = await call('table.info', { address: addressOf(table, options), at: options.at });
      output.result(info, infoLines(info));
    });
}

export function addRefs(program: CliCommand): void {
  program
    .tableCommand('refs', "List an Iceberg table's branches and tags")
    .jsonOption('refs')
    .runs(async ({ call, output }, table: string, options: TableOptions) => {
      const { refs, traits } = await call('table.info', { address: addressOf(table, options) });
      const none = `${traits.refs ? 'This table' : traits.title} has no branches or tags.`;
      output.result({ refs }, refs.length > 0 ? refLines(refs) : [[none]]);
    });
}

export function addLineage(program: CliCommand): void {
  program
    .tableCommand('lineage', "Show a schema's timeline, and each column's life")
    .jsonOption('steps (oldest first), columns, isComplete')
    .runs(async ({ call, output }, table: string, options: TableOptions) => {
      const history = await call('schema.history', { address: addressOf(table, options) });
      output.result(history, historyLines(history));
    });
}
