// Loaded with `node --import`. A heap of 256 MiB starts to fill as DuckDB is given its folder.
import { beforeWrites } from './disk.mjs';
import { leak } from './leak.mjs';

const undo = beforeWrites(() => {
  undo();
  leak(256);
});
