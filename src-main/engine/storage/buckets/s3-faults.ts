import { regionName } from '../../../contract/stores/s3';
import { RequestFault, networkFault, replyFault, type FaultKind } from './faults';

const KNOWN: Record<string, FaultKind> = {
  NoSuchKey: 'absent',
  NoSuchVersion: 'absent',
  NoSuchBucket: 'no-bucket',
  NoSuchUpload: 'upload-lost',
  ExpiredToken: 'expired',
  TokenRefreshRequired: 'expired',
  InvalidAccessKeyId: 'bad-credentials',
  InvalidToken: 'bad-credentials',
  InvalidTokenId: 'bad-credentials',
  SignatureDoesNotMatch: 'bad-credentials',
  RequestTimeTooSkewed: 'clock',
  RequestTimeout: 'dropped',
  IncompleteBody: 'dropped',
  InternalError: 'server',
  SlowDown: 'throttled',
  SlowDownRead: 'throttled',
  SlowDownWrite: 'throttled',
  ConditionalRequestConflict: 'contended',
  OperationAborted: 'contended',
  InvalidObjectState: 'archived',
};
const REGION_CODES =
  /^(PermanentRedirect|AuthorizationHeaderMalformed|InvalidRegion|IllegalLocation)/;

interface SdkError extends Error {
  Code?: string;
  Region?: string;
  $response?: { statusCode: number; headers: Record<string, string> };
}

/** `onStatus` gives what a status means for this request, whatever the code. */
export function faultOf(error: unknown, onStatus: Record<number, FaultKind>): RequestFault {
  if (error instanceof RequestFault) return error;
  const { Code, Region, $response } = error as SdkError;
  if (!$response || ($response.statusCode < 300 && !Code)) return networkFault(error);
  const { statusCode, headers } = $response;
  const region = regionName.safeParse(headers['x-amz-bucket-region'] ?? Region).data;
  if (REGION_CODES.test(Code ?? '') || (statusCode === 301 && region)) {
    return new RequestFault('wrong-region', region);
  }
  const kind = onStatus[statusCode];
  return kind ? new RequestFault(kind) : replyFault(statusCode, Code, KNOWN);
}
