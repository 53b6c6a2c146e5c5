import { LakewrightError } from '../../contract/errors';
import type { Risk } from '../../contract/plans';
import type { RowSource } from '../../contract/sources';
import type { EngineContext } from '../context';
import type { Schema } from '../model/schema';
import type { Task } from '../util/task';
import { nameKey, type SourceField } from './names';
import { noteOn, openAll } from './opened';
import type { ColumnTextReason } from './reader';
import { settled, unifyFields, widerOf } from './unify';

const LONGEST_EXAMPLE = 80;

/** The files' own columns, each with the narrowest type that holds every value in them. */
export async function inferSchema(
  context: EngineContext,
  source: RowSource,
  known: Schema,
  task: Task,
) {
  let schema: Schema = [];
  const doubts: { column: string; risk: Risk }[] = [];
  const examples = new Map<string, string | undefined>();
  const opened = await openAll(context, source, known, task);
  await context.database.withSession(task, async (session) => {
    for (const one of opened) {
      const doubt = ({ path, reason, isCertain }: ColumnTextReason) => {
        const remark = `column ${path.join('.')} is read as text, since ${reason}`;
        doubts.push({
          column: path[0] ?? '',
          risk: noteOn(one.file, remark, isCertain ? 'note' : 'warning'),
        });
      };
      const found = await one.survey(session);
      found.doubts.forEach(doubt);
      for (const [name, value] of found.examples)
        examples.set(
          nameKey(name),
          examples.get(nameKey(name)) ?? value?.slice(0, LONGEST_EXAMPLE),
        );
      schema = unifyFields(schema, found.schema, (column, earlier, type) => {
        const wider = widerOf(earlier, type);
        if (!wider) doubt({ path: [column], reason: 'the files disagree on its type' });
        return wider ?? { kind: 'string' };
      });
    }
  });
  if (schema.length === 0)
    throw new LakewrightError('invalid-input', 'The files hold no columns.', {
      hint: 'The export may have failed.',
    });
  return {
    schema: schema.map((field): SourceField => ({ ...settled(field), isChosen: true })),
    doubts,
    examples,
  };
}
