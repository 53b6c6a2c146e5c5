import { isDeepStrictEqual } from 'node:util';
import { LakewrightError, unsafe } from '../../../contract/errors';
import { note } from '../../../contract/plans';
import type { CheckedEdit, Upgrade } from '../../../contract/schema';
import { clauseOf, type EditOf, type SchemaEdit } from '../../../contract/schema-edits';
import { quotedPath } from '../../../contract/spark-quoting';
import { listed, plural } from '../../../contract/text';
import { typeSql } from '../../expression';
import type { Evolution, EvolutionStep, TableDesign } from '../../model/evolution';
import { fieldsUnder, idsOf, keyOf, lastOf, namesOf, pathByIds } from '../../model/field-paths';
import { findByName, type FieldPath } from '../../model/schema';
import type { Task } from '../../util/task';
import { mergeEdit, type Merged } from './basis';
import { DataChecks } from './data-checks';
import { choicesAmong, formerColumns, meantBy, whyNotNew } from './former-columns';
import { moveStep, requireFreeName, requireParent, stepOf } from './steps';
import type { TableData } from './table-data';
import { reasonFor } from './wording';

/** Judges edits one after another. An edit that does not pass leaves the draft as it was. */
export class EditValidator {
  design: TableDesign;
  readonly steps: EvolutionStep[] = [];
  readonly edits: CheckedEdit[] = [];
  readonly upgrades = new Map<string, Upgrade>();
  /** By the key of each column that the draft adds or brings back, the index of its edit. */
  readonly additions = new Map<string, number>();
  /** For each edit that changes something, its step, and the edit as Spark takes it. */
  readonly made = new Map<CheckedEdit, { step: EvolutionStep; sparkEdit?: SchemaEdit }>();
  restsOnData = false;

  /** Without `data`, verdicts that need it are provisional. */
  constructor(
    readonly evolution: Evolution,
    private readonly data: TableData | null,
    private readonly task: Task,
  ) {
    this.design = evolution.design;
  }

  async consider(written: SchemaEdit): Promise<CheckedEdit> {
    const merged = await this.#merged(written);
    const result: CheckedEdit = {
      edit: merged.edit,
      clause: clauseOf(merged.edit),
      verdict: 'safe',
      reason: 'The table is like that already.',
      wayForward: null,
      changes: false,
      awaitsData: false,
      notes: [],
      upgrades: [],
      evidence: null,
      collision: merged.state === 'collides' ? merged.collision : null,
    };
    try {
      if (result.collision) {
        const { theirs, override } = result.collision;
        throw unsafe(
          `Someone changed the same thing after this edit was made: it is now ${theirs ?? 'gone'}.`,
          override ? 'Keep their change, or make yours over it.' : 'Give up this edit.',
        );
      }
      if (merged.state === 'applies') await this.#try(result);
    } catch (error) {
      if (!(error instanceof LakewrightError) || error.code === 'cancelled') throw error;
      const { message: reason, hint: wayForward = null, hintParts } = error.data;
      Object.assign(result, {
        verdict: 'refused',
        reason,
        wayForward,
        hintParts,
        notes: [],
        upgrades: [],
      });
    }
    // Once this edit passes, later edits use the column's new name, so `knownAs` is obsolete.
    if (result.changes) delete result.edit.basis?.knownAs;
    this.edits.push(result);
    return result;
  }

  async #merged(written: SchemaEdit): Promise<Merged> {
    const merged = mergeEdit(this.evolution.design, this.design.schema, structuredClone(written));
    if (merged.state !== 'has a twin') return merged;
    const { edit, twin } = merged;
    const theirs = whyNotNew((await this.evolution.periods(this.task)).periods, twin);
    if (theirs === undefined) return { edit, state: 'already made' };
    const ours = `a new ${typeSql(lastOf(twin).type)}`;
    const base = edit.basis?.value ?? null;
    return { edit, state: 'collides', collision: { base, theirs, ours, override: null } };
  }

  async #try(result: CheckedEdit): Promise<void> {
    const { edit } = result;
    const { evolution } = this;
    const step =
      edit.op === 'restore'
        ? await this.#restoration(result, edit)
        : stepOf(evolution, this.design, edit);
    if (!step) return;
    const effect = evolution.apply(this.design, step);
    const checks = new DataChecks(evolution, this.design, this.data, result);
    if (step.op === 'retype' && !evolution.promotes(lastOf(step.path).type, step.field.type))
      return checks.judgeRewrite(step.path, step.field);
    let { design } = effect;
    if (isDeepStrictEqual(design, this.design) && !effect.notes?.length && !effect.upgrades?.length)
      return;
    const { upgrades = [], notes = [], verify } = effect;
    Object.assign(result, { notes: [...notes], reason: reasonFor(step) });
    const added = 'parent' in step ? newcomer(design, step.parent) : undefined;
    if (added && step.op === 'add') await this.#checkNameHistory(result, added);
    if (added && step.op === 'restore') await checks.checkStillHeld(added);
    if (added && edit.op === 'add' && edit.after !== undefined) {
      const move = moveStep(design.schema, added, edit.after);
      if (move) design = evolution.apply(design, move).design;
    }
    if (step.op === 'drop' && edit.op === 'drop' && edit.ifEmpty)
      await checks.requireEmpty(step.path);
    await checks.checkRows(step);
    if (verify) await checks.verify(step, verify);

    this.restsOnData ||= checks.restsOnData;
    this.design = design;
    this.steps.push(step);
    this.made.set(result, { step, sparkEdit: effect.sparkEdit });
    if (added) this.additions.set(keyOf(added), this.edits.length);
    result.changes = true;
    if (upgrades.length === 0) return;
    for (const upgrade of upgrades) this.upgrades.set(upgrade.feature, upgrade);
    result.verdict = 'upgrade';
    result.upgrades = upgrades.map(({ feature }) => feature);
    result.reason = `It turns on ${listed(upgrades.map(({ title }) => title))}. ${result.reason}`;
    result.wayForward =
      'Check that every engine on this table supports it, then confirm the upgrade.';
  }

  async #restoration(result: CheckedEdit, edit: EditOf<'restore'>): Promise<EvolutionStep> {
    const { schema } = this.design;
    const parent = requireParent(schema, edit.column);
    const former = formerColumns((await this.evolution.periods(this.task)).periods, schema, parent);
    const meant = meantBy(edit, former);
    const [name, old] = [edit.column.join('.'), meant[0]?.field];
    if (!old) {
      const known = former.map(({ field: { name, id } }) => (id ? `${name} (id ${id})` : name));
      throw unsafe(
        `The table's history has no dropped column ${name}${edit.id ? ` with id ${edit.id}` : ''}.`,
        `Dropped columns on record: ${known.join(', ') || 'none'}.`,
      );
    }
    if (meant.length > 1) {
      result.choices = choicesAmong(edit, meant);
      const ways = result.choices.map(({ label, edit }) => `${clauseOf(edit)} (${label})`);
      throw unsafe(
        `${meant.length} dropped columns were called ${name}.`,
        `Choose one: ${ways.join('; ')}.`,
      );
    }
    requireFreeName(fieldsUnder(schema, parent), edit.as ?? old.name);
    return { op: 'restore', parent, field: { ...old, name: edit.as ?? old.name, nullable: true } };
  }

  async #checkNameHistory(result: CheckedEdit, path: FieldPath): Promise<void> {
    const { name, stored } = lastOf(path);
    const parent = pathByIds(this.design.schema, idsOf(path.slice(0, -1))) ?? [];
    const { periods, isComplete } = await this.evolution.periods(this.task);
    const former = formerColumns(periods, this.design.schema, parent);
    const old = former.find(({ field }) => findByName([field], name))?.field;
    const restore = `RESTORE COLUMN ${quotedPath(namesOf(path))}`;
    if (stored.id !== undefined || !stored.names.includes(name)) {
      if (!old) return;
      const message = `An earlier column was called ${old.name} (${typeSql(old.type)}). The new one is another column, and never shows its values; ${restore} would bring them back.`;
      result.notes.push(note('name-reused', message));
      return;
    }
    result.awaitsData = !this.data;
    // Old files can be ruled out as holding the column only if the history is complete and all
    // files were written for this table.
    const isAdopted = periods.some(({ operation }) => /CONVERT|CLONE/i.test(operation ?? ''));
    const odds = old || !isComplete || isAdopted ? 'likely' : 'unlikely';
    const { holding = 0 } = (await this.data?.holders(path, odds)) ?? {};
    if (holding === 0) return;
    const isRetyped = old && typeSql(old.type) !== typeSql(lastOf(path).type);
    throw unsafe(
      `An earlier column called ${name}${old ? ` (${typeSql(old.type)})` : ''} is still in ${plural(holding, 'live file')}, and this table finds columns by name: ${isRetyped ? 'reading those files would fail' : 'old values would show in the new column'}.`,
      `Choose another name, or turn column mapping on first${old ? `, or use ${restore} to have the old values back` : ''}.`,
    );
  }
}

/** The path of the field that a step has just put last under its parent. */
function newcomer({ schema }: TableDesign, parent: FieldPath): FieldPath {
  const path = pathByIds(schema, idsOf(parent)) ?? [];
  return [...path, lastOf(fieldsUnder(schema, path))];
}
