// A Lakewright writer as a process of its own. It prints a line for each acknowledged commit.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { createEngine } from '../../src-main/service/engine';
import { stageRows } from './write';

/** Dies at the nth change to the disk from now on, counting from the first file whose name has `from`. A file is left half written. */
function dieAtStep(step, from = '') {
  const { open } = fs;
  let isCounting = false;
  const isFatal = (args) => (isCounting ||= args.join().includes(from)) && --step < 0;
  const die = () => process.kill(process.pid, 'SIGKILL');
  for (const name of ['link', 'rename', 'rm']) {
    const real = fs[name];
    fs[name] = (...args) => (isFatal(args) ? die() : real(...args));
  }
  fs.open = async (...args) => {
    const file = await open(...args);
    const writeFile = file.writeFile.bind(file);
    file.writeFile = (bytes) =>
      isFatal(args) ? writeFile(bytes.slice(0, bytes.length >> 1)).then(die) : writeFile(bytes);
    return file;
  };
  syncBuiltinESMExports();
}

async function main({ address, ids, deleteWhere, fatalStep, from }) {
  const { context, tables, catalogs } = createEngine({ env: {} });
  const table = await tables.open(address, UNATTENDED);
  for (const id of ids) {
    const rows = ['eu', 'us'].map((region) => ({ id, region }));
    let result;
    do {
      const staged = await stageRows(context, table, { rows, deleteWhere }, UNATTENDED);
      if (fatalStep !== undefined) dieAtStep(fatalStep, from);
      result = await staged.commit(UNATTENDED);
    } while (result.outcome === 'conflicted' && result.message.includes('times in a row'));
    if (result.outcome !== 'committed') throw new Error(result.message);
    console.log(id);
  }
  await Promise.all([catalogs.close(), context.database.close()]);
}

void main(JSON.parse(process.argv[2]));
