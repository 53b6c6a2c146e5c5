import type { Answer } from './messages';

const CHUNK = 0x2000;

/** Bytes in JSON. The array tells this from table properties, whose values are all strings. */
interface EncodedBytes {
  $bytes: [base64: string];
}

function encodeBytes(bytes: Uint8Array): EncodedBytes {
  let binary = '';
  for (let start = 0; start < bytes.length; start += CHUNK) {
    binary += String.fromCharCode(...bytes.subarray(start, start + CHUNK));
  }
  return { $bytes: [btoa(binary)] };
}

function decodeBytes({ $bytes: [base64] }: EncodedBytes): Uint8Array {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

function isEncodedBytes(value: unknown): value is EncodedBytes {
  return Array.isArray((value as Partial<EncodedBytes> | null)?.$bytes);
}

/** Over HTTP, each answer is one line of JSON. */
export function answerLine(answer: Answer): string {
  const json = JSON.stringify(answer, (_, value: unknown) =>
    value instanceof Uint8Array ? encodeBytes(value) : value,
  );
  return `${json}\n`;
}

export async function* readAnswers(body: ReadableStream<Uint8Array>): AsyncGenerator<Answer> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let partial = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const [rest = '', ...starts] = decoder.decode(read.value, { stream: true }).split('\n');
    partial += rest;
    for (const start of starts) {
      yield JSON.parse(partial, (_, value: unknown) =>
        isEncodedBytes(value) ? decodeBytes(value) : value,
      ) as Answer;
      partial = start;
    }
  }
}
