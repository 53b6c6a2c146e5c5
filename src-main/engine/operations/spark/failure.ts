import { LakewrightError, type ErrorCode } from '../../../contract/errors';

/** `lost`: nothing says that Spark has stopped. */
type Kind = 'denied' | 'failed' | 'lost';

const WORDING: Record<Kind, [code: ErrorCode, lead: string, hint: string]> = {
  denied: ['access-denied', 'refused the request', 'Check the token.'],
  failed: ['query-failed', 'failed', 'Its own log has the whole error.'],
  lost: [
    'query-failed',
    'did not answer',
    'Check the address, whether it takes TLS, and the certificate.',
  ],
};

export class SparkFailure extends LakewrightError {
  /** `described` names the classes of Spark's exception. */
  constructor(
    readonly kind: Kind,
    authority: string,
    readonly said: string,
    private readonly described = '',
  ) {
    const [code, lead, hint] = WORDING[kind];
    super(code, `Spark at ${authority} ${lead}: ${said.trim()}`, { hint });
  }

  get isConflict(): boolean {
    return /DELTA_CONCURRENT|DELTA_(?:METADATA|PROTOCOL)_CHANGED|CommitFailedException|Found (?:new )?conflicting|Missing required files|found new (?:position )?delete/.test(
      this.said + this.described,
    );
  }

  /** Whether a commit may land yet. */
  get leavesDoubt(): boolean {
    return this.kind === 'lost' || /CommitStateUnknown/.test(this.said + this.described);
  }
}
