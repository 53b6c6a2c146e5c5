/** The engine words its next steps for the command line. These are the same steps in the window. */

const READING_OPTIONS: Record<string, string> = {
  delimiter: 'Delimiter',
  decimal: 'Decimal mark',
  'date-order': 'Date order',
  encoding: 'Encoding',
  'header-line': 'Header line',
  'skip-rows': 'Skip rows',
  'skip-footer': 'Skip footer',
  null: 'Null texts',
  'keep-spaces': 'Keep spaces',
};
const READING_FLAG = new RegExp(
  `--(${Object.keys(READING_OPTIONS).join('|')})(?: (\\d+|windows-\\d+)| '([^']*)')?`,
  'g',
);

const PHRASES: [string | RegExp, string][] = [
  [/(?<=[Rr]un )lakewright doctor|(?<=Run )doctor/, 'Doctor'],
  ['Run lakewright relocate first', 'Relocate it first, in the Doctor view'],
  [', or run lakewright tables', ''],
  ['lakewright import --create', '“New table from files”'],
  ['lakewright convert', '“Convert a Parquet folder”'],
  ['with lakewright alter', 'in the Schema view'],
  [/: `lakewright rewrite .*/, '.'],
  ['import into it without --create', 'open it and choose Import'],
  [/, or give namespace\.name with --catalog and --folder/, ''],
  [/(, or| or) (with --region|with --endpoint|give --allow-bucket \S+(?=\.$))/, ''],
  ['add --confirm-writers, or in the app choose', 'choose'],
  ['with --time-zone', 'under “Time zone”'],
  ['add --upgrade-protocol', 'tick “Upgrade the protocol”'],
  [/name it yourself with .*(?=\.$)/, 'add it as a connection or a configured catalog first'],
  [/Add it with --add-columns.*/, 'Add it in the Schema view first, or leave it out of the files.'],
  ['--skip-bad-files', '“Leave the bad files out”'],
  ['--accept-unfinished', '“Go ahead although a job never finished”'],
  [
    /: --decimal point or --decimal comma|: --date-order dmy or --date-order mdy/,
    ' under “Reading options”',
  ],
];

/** Only for the engine's own advice: a message may quote a table's text, which stays as it is. */
export function forWindow(hint: string): string {
  return PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), hint).replace(
    READING_FLAG,
    (_, flag: string, word?: string, quoted?: string) =>
      `“${[READING_OPTIONS[flag], word ?? quoted].filter(Boolean).join(': ')}”`,
  );
}

export function namesReadingOption(hint = ''): boolean {
  return hint.search(READING_FLAG) >= 0;
}
