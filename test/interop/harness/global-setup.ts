import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { installEngines, TOOLS } from './install';
import { ask, startPeer, type PeerAddress } from './peer';

declare module 'vitest' {
  interface ProvidedContext {
    sparkPeer: PeerAddress;
    pythonPeer: PeerAddress;
  }
}

const KEPT_SPARK = join(TOOLS, 'kept-spark.json');

async function findKeptSpark(): Promise<PeerAddress | undefined> {
  try {
    const address = JSON.parse(await readFile(KEPT_SPARK, 'utf8')) as PeerAddress;
    // Throws if the process has ended, after which the port may be another program's.
    process.kill(address.pid, 0);
    await ask(address, { code: 'None', variables: {} });
    return address;
  } catch {
    return undefined;
  }
}

async function startKeptSpark(): Promise<PeerAddress> {
  const { address } = await startPeer('kept-spark', 'kept');
  await writeFile(KEPT_SPARK, JSON.stringify(address), { mode: 0o600 });
  console.log(`Spark stays up until it has been idle for an hour. Its process is ${address.pid}.`);
  return address;
}

/** Spark's JVM starts only when a test first asks for it. */
export default async function setUp(project: TestProject) {
  installEngines();
  const kept =
    (await findKeptSpark()) ?? (process.env.LAKEWRIGHT_KEEP_SPARK && (await startKeptSpark()));
  const spark = kept ? { address: kept, stop: undefined } : await startPeer('spark', 'run');
  const python = await startPeer('python', 'run');
  project.provide('sparkPeer', spark.address);
  project.provide('pythonPeer', python.address);
  return () => {
    spark.stop?.();
    python.stop();
  };
}
