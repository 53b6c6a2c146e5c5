import { expect, test } from 'vitest';
import { endpointOf } from '../../../src-main/engine/operations/spark/endpoint';

const open = { env: {}, confined: false };

test.each([
  ['sc://spark.example', 'spark.example:15002', false],
  [' SC://spark.example:443/;use_ssl=TRUE; ', 'spark.example:443', true],
  ['sc://spark.example/;token=secret', 'spark.example:15002', true],
  ['sc://[::1]:9/;token=secret', '[::1]:9', false],
])('%s is %s', (url, authority, isSecure) => {
  expect(endpointOf({ url }, open)).toMatchObject({ authority, isSecure });
});

test('other parameters become headers, and a token is taken out of what a server says', () => {
  const endpoint = endpointOf({ url: 'sc://h/;token=a%2Bb==;X-Cluster-Id=7;user_id=ann' }, open);
  expect(endpoint.headers).toEqual({ authorization: 'Bearer a+b==', 'x-cluster-id': '7' });
  expect(endpoint.redact('bad token a+b==')).toBe('bad token [token]');
});

test.each([
  'https://h/;token=secret',
  'sc://secret@h',
  'sc://h:0/;token=secret',
  'sc://h/path;token=secret',
  'sc://h/;secret',
  'sc://h/;token=secret;use_ssl=false',
  'sc://h/;token=secret%0A2',
  'sc://h/;use_ssl=secret',
])('%s is refused, and not repeated', (url) => {
  expect(() => endpointOf({ url }, open)).toThrow(/^The Spark address cannot be used(?!.*secret)/);
});

test('a served page reaches only the cluster that the server was started with', () => {
  const served = { env: { SPARK_REMOTE: 'sc://ours' }, confined: true };
  expect(endpointOf({}, served).authority).toBe('ours:15002');
  expect(() => endpointOf({ url: 'sc://theirs' }, served)).toThrow('cannot choose');
  const settings = { 'spark.sql.catalog.mine.uri': 'theirs' };
  expect(() => endpointOf({ settings }, served)).toThrow('cannot change');
});
