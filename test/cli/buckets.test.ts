import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { servedLake } from '../support/buckets';
import { runCli, scratchFolder } from '../support/cli';
import { KEYS } from '../support/folder-store';

test('writing to a bucket takes --confirm-writers', async () => {
  const { env, endpoint, local, address } = await servedLake();
  const restore = ['restore', address.table, '--to', '1', '--yes'];
  const refused = await runCli(restore, { env });
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/DynamoDB.*--confirm-writers/s),
  });
  expect(await local.ids()).toEqual([1, 2]);
  expect(
    await runCli([...restore, '--confirm-writers', '--endpoint', endpoint], { env }),
  ).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(
      `To undo: lakewright revert ${address.table} 3 --endpoint ${endpoint}`,
    ),
    stderr: '',
  });
  expect(await local.ids()).toEqual([1]);
});

test('--profile and --endpoint come before the environment', async () => {
  const { env, endpoint, address, accepted, requests } = await servedLake();
  const file = join(scratchFolder(), 'credentials');
  writeFileSync(
    file,
    `[ops]\naws_access_key_id = OPS\naws_secret_access_key = ${KEYS.secretAccessKey}\n`,
  );
  accepted.add('OPS');
  const { stdout, stderr } = await runCli(
    ['info', address.table, '--json', '--profile', 'ops', '--endpoint', endpoint],
    {
      env: { ...env, AWS_ENDPOINT_URL: `${endpoint}/elsewhere`, AWS_SHARED_CREDENTIALS_FILE: file },
    },
  );
  expect([JSON.parse(stdout).version, stderr]).toEqual(['2', '']);
  expect([...new Set(requests.map(({ keyId }) => keyId))]).toEqual(['OPS']);
});
