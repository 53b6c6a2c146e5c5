import { fullPath } from '../../state/paths';
import { optional } from '../../text/names';
import type { Input } from '../../../src-main/contract/methods';

type Settings = Record<string, string>;

/** The host of Glue's or S3 Tables' REST endpoint, which names the service and region to sign for. */
const AWS_HOST = /^https:\/\/(glue|s3tables)(?:-fips)?\.([\w-]+)\.(?:amazonaws\.com|api\.aws)/i;

/** A SQLite catalog is a path, by itself or after its scheme. A name or a server is not. */
function fullUri(uri: string, names: string[]): string {
  const [, scheme, path] = /^(sqlite[\w+]*:\/\/\/|jdbc:sqlite:)([^:]+)$/i.exec(uri) ?? [];
  if (scheme && path) return scheme + fullPath(path);
  return names.includes(uri) || /[:@=]/.test(uri) ? uri : fullPath(uri);
}

/** Any of a catalog's settings can follow its URI. The engine keeps the secret ones out of sight. */
function withSettings(uri: string, settings: Settings): string {
  const pairs = Object.entries(settings).flatMap(([key, value]) =>
    value.trim() ? `${key}=${encodeURIComponent(value.trim())}` : [],
  );
  return pairs.length > 0 ? `${uri}${uri.includes('?') ? '&' : '?'}${pairs.join('&')}` : uri;
}

/** What the Attach dialog has been told. */
export class CatalogForm {
  kind = $state<'uri' | 'glue'>('uri');
  signIn = $state<'none' | 'token' | 'client' | 'aws'>('none');
  awsSignIn = $state<'chain' | 'keys'>('chain');
  readonly text = $state({
    uri: '',
    warehouse: '',
    token: '',
    clientId: '',
    secret: '',
    region: '',
    service: '',
    catalogId: '',
    endpoint: '',
    profile: '',
    accessKeyId: '',
    secretAccessKey: '',
    sessionToken: '',
  });

  /** What a signature is for if its fields are left empty. */
  get signing(): { service?: string; region?: string } {
    const [, service, region] = AWS_HOST.exec(this.text.uri.trim().toLowerCase()) ?? [];
    return { service, region };
  }

  /** `names` are those of the known catalogs. */
  attachment(names: string[]): Input<'catalog.attach'> {
    const { text, signIn } = this;
    if (this.kind === 'glue') {
      const own = { 'glue.id': text.catalogId, 'glue.endpoint': text.endpoint };
      return {
        uri: withSettings('glue://', { 'glue.region': text.region, ...own, ...this.#identity() }),
        warehouse: optional(fullPath(text.warehouse)),
      };
    }
    const uri = fullUri(text.uri.trim(), names);
    const isRest = /^https?:/i.test(uri);
    return {
      uri: isRest && signIn === 'aws' ? withSettings(uri, this.#signature()) : uri,
      // To a REST catalog, a warehouse is a name.
      warehouse: optional(isRest ? text.warehouse : fullPath(text.warehouse)),
      token: signIn === 'token' ? text.token : undefined,
      credential: signIn === 'client' ? `${text.clientId}:${text.secret}` : undefined,
    };
  }

  #signature(): Settings {
    const { service = '', region = '' } = this.signing;
    return {
      'rest.sigv4-enabled': 'true',
      'rest.signing-name': this.text.service || service,
      'rest.signing-region': this.text.region || region,
      ...this.#identity(),
    };
  }

  /** Settings under `client` serve the catalog and its files alike. */
  #identity(): Settings {
    const { text } = this;
    if (this.awsSignIn === 'chain') return { 'client.profile-name': text.profile };
    return {
      'client.access-key-id': text.accessKeyId,
      'client.secret-access-key': text.secretAccessKey,
      'client.session-token': text.sessionToken,
    };
  }
}
