import type { Command } from 'commander';
import type { ErrorData } from '../../contract/errors';
import type { Column, TableInfo } from '../../contract/tables';
import { addressOf, atOption, tableCommand, withJson, type VersionOptions } from '../options';
import type { CommandSession } from '../session';
import { facts, grid } from '../text/grid';
import { bold, dim, section, type Line, type Span } from '../text/lines';
import { refLines } from '../text/refs';
import { time, totals } from '../text/values';

function versionText({ version, latestVersion, timestamp }: TableInfo): string {
  if (version === null) return 'none yet';
  const latest =
    version === latestVersion ? 'the latest' : `the latest is ${latestVersion ?? 'none'}`;
  return `${version}${timestamp ? `, ${time(timestamp)}` : ''} (${latest})`;
}

function columnRow({ name, type, nullable, comment }: Column): Span[] {
  return [name, type, nullable ? '' : 'not null', dim(comment ?? '')];
}

function infoLines(info: TableInfo): Line[] {
  const features = info.features.map(({ title, description, active }) => [
    title,
    dim(active ? description : 'Allowed, but not in use.'),
  ]);
  const refusals = Object.entries<ErrorData | undefined>(info.refusals).flatMap(([name, reason]) =>
    reason ? [[name, reason.message]] : [],
  );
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

export function addInfo(program: Command, { call, output }: CommandSession): void {
  const command = tableCommand(
    program,
    'info',
    'Describe a table, from its metadata alone',
  ).addOption(atOption());
  withJson(command, 'format, version, columns, files, rows, bytes, properties and more').action(
    async (table: string, options: VersionOptions) => {
      const info = await call('table.info', { address: addressOf(table, options), at: options.at });
      output.members(info);
      output.text(infoLines(info));
    },
  );
}
