import {
  connectionFields,
  takesSecrets,
  type AzureSettings,
  type ConnectionColour,
  type S3Settings,
  type SavedConnection,
  type StoreSecrets,
  type StoreSettings,
} from '../../../src-main/contract/connections';
import { LakewrightError } from '../../../src-main/contract/errors';
import type { Input } from '../../../src-main/contract/methods';
import type { z } from 'zod';
import { optional } from '../../text/names';

const SECRETS_OF: Partial<Record<StoreSettings['signIn'], (keyof StoreSecrets)[]>> = {
  keys: ['accessKeyId', 'secretAccessKey', 'sessionToken'],
  key: ['accountKey'],
  sas: ['sasToken'],
};

/** `field` names what is checked, unless the fault lies in a member of it. */
function checked<T>(schema: z.ZodType<T>, value: unknown, field: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  const name = issue?.path.find((step) => typeof step === 'string') ?? field;
  throw new LakewrightError('invalid-input', `Check the ${name}: ${issue?.message ?? ''}.`);
}

/** What the connection dialog's fields hold. Saved secrets never come back, so theirs start empty. */
export class ConnectionForm {
  kind = $state<StoreSettings['kind']>('s3');
  s3SignIn = $state<S3Settings['signIn']>('chain');
  azureSignIn = $state<AzureSettings['signIn']>('chain');
  colour = $state<ConnectionColour>('blue');
  pathStyle = $state(true);
  /** In the first bucket. */
  folder = $state('');
  text = $state({
    name: '',
    buckets: '',
    endpoint: '',
    region: '',
    profile: '',
    roleArn: '',
    account: '',
    accessKeyId: '',
    secretAccessKey: '',
    sessionToken: '',
    accountKey: '',
    sasToken: '',
  });

  constructor(private readonly saved?: SavedConnection) {
    if (!saved) return;
    const { name, colour, store, buckets, folder = '' } = saved;
    Object.assign(this, { kind: store.kind, colour, folder });
    Object.assign(this.text, { name, buckets: buckets.join(', '), endpoint: store.endpoint ?? '' });
    if (store.kind === 'azure') {
      this.azureSignIn = store.signIn;
      this.text.account = store.account;
      return;
    }
    const { region = '', profile = '', roleArn = '' } = store;
    Object.assign(this, { s3SignIn: store.signIn, pathStyle: store.pathStyle ?? true });
    Object.assign(this.text, { region, profile, roleArn });
  }

  get signIn(): StoreSettings['signIn'] {
    return this.kind === 's3' ? this.s3SignIn : this.azureSignIn;
  }

  /** Whether empty secret fields stand for the saved ones. */
  get keepsSecrets(): boolean {
    const { saved } = this;
    return takesSecrets(this) && saved?.store.signIn === this.signIn && saved.secrets !== 'missing';
  }

  /** A pasted URL counts for its bucket. */
  get buckets(): string[] {
    const names = this.text.buckets
      .split(/[\s,]+/)
      .map((word) => word.replace(/^\w+:\/\/|[@/].*/g, ''));
    return names.filter((name, index) => name && names.indexOf(name) === index);
  }

  /** Differs once a test would reach another store, or sign in otherwise. */
  get accessKey(): string {
    return JSON.stringify([this.#store(), SECRETS_OF[this.signIn]?.map((name) => this.text[name])]);
  }

  /** Makes it the lake that the connection opens. */
  chooseLake(bucket: string, folder: string, replaces: string | undefined): void {
    const others = this.buckets.filter((name) => name !== bucket && name !== replaces);
    this.text.buckets = [bucket, ...others].join(', ');
    this.folder = folder;
  }

  access(): Pick<Input<'connection.save'>, 'id' | 'store' | 'secrets'> {
    const typed = (SECRETS_OF[this.signIn] ?? []).flatMap((name) => {
      const value = optional(this.text[name]);
      return value ? [[name, value] as const] : [];
    });
    return {
      id: this.saved?.id,
      store: checked(connectionFields.store, this.#store(), 'settings'),
      secrets: typed.length > 0 ? Object.fromEntries(typed) : undefined,
    };
  }

  draft(): Input<'connection.save'> {
    const access = this.access();
    const buckets = checked(
      connectionFields.buckets,
      this.buckets,
      this.kind === 's3' ? 'buckets' : 'containers',
    );
    const name = checked(
      connectionFields.name,
      optional(this.text.name) ?? buckets[0]?.slice(0, 60),
      'name',
    );
    return { ...access, name, colour: this.colour, buckets, folder: optional(this.folder) };
  }

  #store(): StoreSettings {
    const { text } = this;
    const endpoint = optional(text.endpoint)?.replace(/\/+$/, '');
    if (this.kind === 'azure')
      return { kind: 'azure', signIn: this.azureSignIn, account: text.account.trim(), endpoint };
    return {
      kind: 's3',
      signIn: this.s3SignIn,
      endpoint,
      region: optional(text.region),
      pathStyle: endpoint ? this.pathStyle : undefined,
      profile: this.s3SignIn === 'chain' ? optional(text.profile) : undefined,
      roleArn: this.s3SignIn === 'anonymous' ? undefined : optional(text.roleArn),
    };
  }
}
