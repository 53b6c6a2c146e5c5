import type { z } from 'zod';
import {
  connectionFields,
  type ConnectionColour,
  type SavedConnection,
} from '../../../src-main/contract/connections';
import { LakewrightError } from '../../../src-main/contract/errors';
import type { Input } from '../../../src-main/contract/methods';
import {
  signInFields,
  storeDescriptions,
  takesSecrets,
  type StoreKind,
} from '../../../src-main/contract/stores';
import type { StoreField } from '../../../src-main/contract/stores/description';
import { optional } from '../../text/names';

const switchNames = Object.values(storeDescriptions)
  .flatMap(({ fields }) => fields.flat())
  .flatMap(({ name, control }) => (control === 'switch' ? [name] : []));

/** `field` names what is checked, unless the fault lies in one of `members`. */
function checked<T>(
  schema: z.ZodType<T>,
  value: unknown,
  field: string,
  members: StoreField[] = [],
): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  const name = members.find(({ name }) => name === issue?.path[0])?.label.toLowerCase() ?? field;
  throw new LakewrightError('invalid-input', `Check the ${name}: ${issue?.message ?? ''}.`);
}

/** What the connection dialog's fields hold. Saved secrets never come back, so theirs start empty. */
export class ConnectionForm {
  name = $state('');
  colour = $state<ConnectionColour>('blue');
  kind = $state<StoreKind>('s3');
  bucketNames = $state('');
  /** In the first bucket. */
  folder = $state('');
  /** The store's own fields, by name. */
  text = $state<Record<string, string | undefined>>({});
  switches = $state(Object.fromEntries(switchNames.map((name) => [name, true])));
  readonly #signIns = $state<Partial<Record<StoreKind, string>>>({});

  constructor(private readonly saved?: SavedConnection) {
    if (!saved) return;
    const { name, colour, store, buckets, folder = '' } = saved;
    const { kind, signIn, ...settings } = store;
    Object.assign(this, { name, colour, kind, folder, bucketNames: buckets.join(', ') });
    this.signIn = signIn;
    for (const [name, value] of Object.entries<string | boolean | undefined>(settings)) {
      if (typeof value === 'boolean') this.switches[name] = value;
      else this.text[name] = value;
    }
  }

  get signIn(): string {
    return this.#signIns[this.kind] ?? 'chain';
  }

  set signIn(signIn: string) {
    this.#signIns[this.kind] = signIn;
  }

  get storeRows(): StoreField[][] {
    return this.#applying(storeDescriptions[this.kind].fields);
  }

  get signInRows(): StoreField[][] {
    return this.#applying(signInFields(this));
  }

  /** Whether empty secret fields stand for the saved ones. */
  get keepsSecrets(): boolean {
    const { saved } = this;
    return takesSecrets(this) && saved?.store.signIn === this.signIn && saved.secrets !== 'missing';
  }

  /** A pasted URL counts for its bucket. */
  get buckets(): string[] {
    const names = this.bucketNames
      .split(/[\s,]+/)
      .map((word) => word.replace(/^\w+:\/\/|[@/].*/g, ''));
    return names.filter((name, index) => name && names.indexOf(name) === index);
  }

  /** Differs once a test would reach another store, or sign in otherwise. */
  get accessKey(): string {
    return JSON.stringify([this.#store(), this.#values('secrets')]);
  }

  /** Makes it the lake that the connection opens. */
  chooseLake(bucket: string, folder: string, replaces: string | undefined): void {
    const others = this.buckets.filter((name) => name !== bucket && name !== replaces);
    this.bucketNames = [bucket, ...others].join(', ');
    this.folder = folder;
  }

  access(): Pick<Input<'connection.save'>, 'id' | 'store' | 'secrets'> {
    const secrets = this.#values('secrets');
    return {
      id: this.saved?.id,
      store: checked(connectionFields.store, this.#store(), 'settings', this.#shown),
      secrets: Object.keys(secrets).length > 0 ? secrets : undefined,
    };
  }

  draft(): Input<'connection.save'> {
    const access = this.access();
    const buckets = checked(
      connectionFields.buckets,
      this.buckets,
      storeDescriptions[this.kind].bucketsLabel.toLowerCase(),
    );
    const name = checked(
      connectionFields.name,
      optional(this.name) ?? buckets[0]?.slice(0, 60),
      'name',
    );
    return { ...access, name, colour: this.colour, buckets, folder: optional(this.folder) };
  }

  get #shown(): StoreField[] {
    return [...this.storeRows, ...this.signInRows].flat();
  }

  #applying(rows: StoreField[][]): StoreField[][] {
    const applies = (field: StoreField) => field.when?.(this.text) ?? true;
    return rows.map((row) => row.filter(applies)).filter((row) => row.length > 0);
  }

  /** Of the fields that are shown and filled in. */
  #values(wanted: 'settings' | 'secrets'): Record<string, string | boolean> {
    const values: Record<string, string | boolean> = {};
    for (const { name, secret, control } of this.#shown) {
      const value = control === 'switch' ? this.switches[name] : optional(this.text[name] ?? '');
      if (value !== undefined && wanted === (secret ? 'secrets' : 'settings')) values[name] = value;
    }
    return values;
  }

  #store(): object {
    const endpoint = optional(this.text.endpoint ?? '')?.replace(/\/+$/, '');
    return { kind: this.kind, signIn: this.signIn, ...this.#values('settings'), endpoint };
  }
}
