/** The words of a command line. Each gives none for a value that is not set. */

export function option(name: string, value?: string | number): string[] {
  return value === undefined ? [] : [name, String(value)];
}

export function repeatedOption(name: string, values: readonly string[] = []): string[] {
  return values.flatMap((value) => option(name, value));
}

export function flag(name: string, isOn?: boolean): string[] {
  return isOn ? [name] : [];
}
