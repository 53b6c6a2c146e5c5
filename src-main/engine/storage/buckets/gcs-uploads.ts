import { createHash } from 'node:crypto';
import { z } from 'zod';
import {
  MARK,
  type PutRequest,
  type RequestAttempt,
  type Upload,
  type UploadRequest,
} from './driver';
import { RequestFault } from './faults';
import { jsonOf, requireSuccess, type GcsClient, type GcsReply } from './gcs-client';

const MORE_WANTED = 308;
const OCTETS = 'application/octet-stream';
const written = z.object({ generation: z.string() });

const uploadPath = (bucket: string) => `/upload/storage/v1/b/${bucket}/o`;
/** Generation 0 is no live object. `If-None-Match` would be ignored, since it is only for reads. */
const conditionOf = ({ ifAbsent }: PutRequest) => ({ ifGenerationMatch: ifAbsent ? 0 : undefined });
const resourceOf = (name: string, { mark }: PutRequest) => ({
  name,
  contentType: OCTETS,
  metadata: { [MARK]: mark },
});

function requireAccepted(reply: GcsReply): GcsReply {
  return requireSuccess(reply, { conditionNotMet: 'taken', notFound: 'no-bucket' });
}

/** Any other reply leaves it open whether the object was written. */
function requireWritten(reply: GcsReply): void {
  if (!jsonOf(written, requireAccepted(reply)))
    throw new RequestFault('server', 'the reply names no object');
}

export async function putObject(
  client: GcsClient,
  { bucket, key }: { bucket: string; key: string },
  bytes: Uint8Array,
  request: PutRequest,
  attempt: RequestAttempt,
): Promise<void> {
  const md5Hash = createHash('md5').update(bytes).digest('base64');
  const resource = JSON.stringify({ ...resourceOf(key, request), md5Hash });
  // The mark is random, so the content cannot hold it.
  const boundary = `part-${request.mark}`;
  const part = (type: string) => `--${boundary}\r\nContent-Type: ${type}\r\n\r\n`;
  const opening = `${part('application/json; charset=UTF-8')}${resource}\r\n${part(OCTETS)}`;
  const reply = await client.send(
    {
      method: 'POST',
      path: uploadPath(bucket),
      query: { uploadType: 'multipart', name: key, ...conditionOf(request) },
      headers: { 'content-type': `multipart/related; boundary=${boundary}` },
      body: Buffer.concat([Buffer.from(opening), bytes, Buffer.from(`\r\n--${boundary}--\r\n`)]),
    },
    attempt,
  );
  requireWritten(reply);
}

/** A resumable upload. Its last bytes create the object, so they are kept for `finish`. */
export async function startResumableUpload(
  client: GcsClient,
  { bucket, key }: { bucket: string; key: string },
  request: UploadRequest,
  attempt: RequestAttempt,
): Promise<Upload> {
  const { size, partBytes } = request;
  const path = uploadPath(bucket);
  const started = await client.send(
    {
      method: 'POST',
      path,
      query: { uploadType: 'resumable', name: key, ...conditionOf(request) },
      headers: { 'content-type': 'application/json; charset=UTF-8' },
      body: Buffer.from(JSON.stringify(resourceOf(key, request))),
    },
    attempt,
  );
  // Only the query of the session's URL is used, so that a reply cannot choose a host.
  const session = new URLSearchParams(requireAccepted(started).headers.location?.split('?')[1]);
  if (!session.has('upload_id')) throw new RequestFault('refused', 'the reply names no upload');
  const query = Object.fromEntries(session);

  const send = async (offset: number, body: Uint8Array, attempt: RequestAttempt, hash?: string) => {
    const end = offset + body.length - 1;
    const headers = { 'content-range': `bytes ${offset}-${end}/${size}`, 'x-goog-hash': hash };
    const reply = await client.send({ method: 'PUT', path, query, headers, body }, attempt);
    if (reply.status === 404 || reply.status === 410) throw new RequestFault('upload-lost');
    // The store may keep only some of a part. It passes over those bytes when they come again.
    if (reply.status === MORE_WANTED && reply.headers.range !== `bytes=0-${end}`)
      throw new RequestFault('dropped', 'a part was cut short');
    return reply;
  };
  const md5 = createHash('md5');
  let last: Uint8Array = new Uint8Array();
  return {
    isSequential: true,
    async sendPart(index, bytes, attempt) {
      const offset = index * partBytes;
      if (offset + bytes.length === size) last = bytes;
      else {
        const reply = await send(offset, bytes, attempt);
        if (reply.status !== MORE_WANTED) {
          requireAccepted(reply);
          throw new RequestFault('refused', 'the store ended the upload early');
        }
      }
      md5.update(bytes);
    },
    async finish(attempt) {
      const hash = `md5=${md5.copy().digest('base64')}`;
      requireWritten(await send(size - last.length, last, attempt, hash));
    },
    async abandon(attempt) {
      await client.send({ method: 'DELETE', path, query }, attempt);
    },
  };
}
