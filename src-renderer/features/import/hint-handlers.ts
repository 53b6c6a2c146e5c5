import { readOptions, type RowSource } from '../../../src-main/contract/sources';
import { focusOption, type HintHandlers } from '../../ui/hint-buttons';

const READING_OPTIONS = readOptions.omit({ format: true }).keyof().options;

/** For a form that reads files. A hint that gives a value also sets it. */
export function sourceHandlers(draft: { source: RowSource }): HintHandlers {
  const handlers: HintHandlers = { timeZone: () => focusOption('timeZone') };
  for (const name of READING_OPTIONS) {
    handlers[name] = (value) => {
      const { source } = draft;
      const next = name === 'nulls' ? [...(source.nulls ?? []), value] : value;
      if (value !== undefined) draft.source = { ...source, [name]: next };
      focusOption(name);
    };
  }
  return handlers;
}
