// Loaded with `node --import`. The process is killed as it publishes its second data file.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const { link } = fs;
let published = 0;

fs.link = (draft, target) => {
  if (target.endsWith('.parquet') && ++published === 2) process.kill(process.pid, 'SIGKILL');
  return link(draft, target);
};
syncBuiltinESMExports();
