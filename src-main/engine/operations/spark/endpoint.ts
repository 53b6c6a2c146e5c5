import { LakewrightError } from '../../../contract/errors';
import type { SparkCluster } from '../../../contract/spark-cluster';
import { decodePercents } from '../../storage/locations';

const DEFAULT_PORT = 15002;
const ADDRESS = /^sc:\/\/([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:\/((?:;[^;]*)*))?$/i;
const LOOPBACK = /^(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])$/i;
const HEADER_NAME = /^(?!grpc-|authorization$)[\da-z_.-]+(?<!-bin)$/;
const HEADER_VALUE = /^[ -~]*$/;

export interface Endpoint {
  /** `host:port`: the only part that may be shown. */
  authority: string;
  isSecure: boolean;
  certificate: string | undefined;
  userId: string;
  headers: Record<string, string>;
  /** Takes the secrets out of what a server has said. */
  redact(text: string): string;
}

export interface SparkEnvironment {
  env: Record<string, string | undefined>;
  /** A page that is served may not choose a host to contact. */
  confined: boolean;
}

/** The address can hold a token, so no message repeats it. */
function invalid(fault: string): LakewrightError {
  return new LakewrightError('invalid-input', `The Spark address cannot be used: ${fault}.`, {
    hint: 'Write it as sc://host:15002, or with TLS as sc://host:443/;use_ssl=true.',
  });
}

function parametersOf(list: string): Map<string, string> {
  const pairs = list.split(';').filter((pair) => pair !== '');
  return new Map(
    pairs.map((pair) => {
      const split = pair.indexOf('=');
      if (split < 1) throw invalid('each part after the host must be name=value');
      return [pair.slice(0, split).toLowerCase(), decodePercents(pair.slice(split + 1))];
    }),
  );
}

/** As in Spark's own clients, a token turns TLS on, and unknown parameters are sent as headers. */
export function endpointOf(cluster: SparkCluster, { env, confined }: SparkEnvironment): Endpoint {
  if (confined && cluster.url !== undefined) {
    throw new LakewrightError('outside-roots', 'A served page cannot choose a Spark cluster.', {
      hint: 'Start the server with SPARK_REMOTE set, and leave the address empty.',
    });
  }
  // A setting can define a catalog, making the cluster contact any host with the server's token.
  if (confined && cluster.settings !== undefined) {
    throw new LakewrightError('outside-roots', "A served page cannot change Spark's settings.", {
      hint: 'Set them on the cluster.',
    });
  }
  const url = (cluster.url ?? env.SPARK_REMOTE ?? '').trim();
  if (url === '') throw invalid('none was given, and SPARK_REMOTE is not set');
  const [, host, port = DEFAULT_PORT, list = ''] = ADDRESS.exec(url) ?? [];
  if (host === undefined) throw invalid('it is not an sc:// address');
  if (Number(port) < 1 || Number(port) > 65_535) throw invalid('its port is out of range');
  const {
    token: inline,
    use_ssl: ssl,
    user_id: userId = 'lakewright',
    user_agent: _agent,
    session_id: session,
    ...others
  } = Object.fromEntries(parametersOf(list)) as Partial<Record<string, string>>;
  if (session !== undefined) throw invalid('each job has a session of its own, so omit session_id');
  if (ssl !== undefined && !/^(?:true|false)$/i.test(ssl))
    throw invalid('use_ssl must be true or false');
  const token = (cluster.token ?? inline ?? env.SPARK_CONNECT_AUTHENTICATE_TOKEN)?.trim() ?? '';
  const needsTls = (token !== '' && !LOOPBACK.test(host)) || cluster.certificate !== undefined;
  if (needsTls && ssl?.toLowerCase() === 'false')
    throw invalid('use_ssl is false, and a token or a certificate needs TLS');
  const extra = Object.entries(others).map(([name, value = '']) => [name, value] as const);
  if (!extra.every(([name, value]) => HEADER_NAME.test(name) && HEADER_VALUE.test(value)))
    throw invalid('one of its parameters cannot be sent as a header');
  if (!HEADER_VALUE.test(token)) throw invalid('the token has characters that no token has');
  return {
    authority: `${host}:${port}`,
    isSecure: needsTls || ssl?.toLowerCase() === 'true',
    certificate: cluster.certificate,
    userId,
    headers: { ...Object.fromEntries(extra), ...(token && { authorization: `Bearer ${token}` }) },
    redact: (text) => (token ? text.replaceAll(token, '[token]') : text),
  };
}
