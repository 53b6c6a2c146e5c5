// The app itself, in Electron.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import setUpJourneys from '../../setup/journeys.mjs';
import { run } from '../../setup/shell.mjs';
import { longLogTable } from '../tables/delta.mjs';
import { writeEvents } from '../tables/iceberg-events.mjs';
import { snapshotId } from '../tables/iceberg-log.mjs';
import { importTypeScript } from '../tools.mjs';

const FEW_COMMITS = 100;
const SCROLLED_FRAMES = 300;
const PATIENCE = { timeout: 300_000 };
const COMMITS = '[role=listbox][aria-label=Commits]';
const CELLS = '[role=grid][aria-label=Rows] [aria-rowindex="2"] [role=gridcell]';
const ENDLESS = 'SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 0';

const tableOf = async (folder, commits) => ({
  table: await longLogTable(folder, commits),
  commits,
});

/** Gives `work` a new app at its welcome screen, with its engine started. */
function inApp(work) {
  return async (job) => {
    const { launchApp, answerDialogs, chooseMenuItem } =
      await importTypeScript('test/support/app.ts');
    const { app, page, close } = await launchApp({ userData: job.scratch });
    try {
      await page.getByRole('heading').first().waitFor(PATIENCE);
      await page.evaluate(installCall);
      await page.evaluate(() => globalThis.call('catalog.list', {}).answered);
      const open = async (table, view) => {
        await answerDialogs(app, table);
        await chooseMenuItem(app, 'open-folder');
        await page.waitForFunction(clickTab, view, PATIENCE);
      };
      return await work({ ...job, page, open });
    } finally {
      await close();
    }
  };
}

/** Runs in the page, like the next three. It makes calls that the screen knows nothing of. */
function installCall() {
  const { lakewright } = globalThis;
  globalThis.call = (method, input, id = crypto.randomUUID()) => ({
    answered: new Promise((resolve) => {
      lakewright.onReply((reply) => reply.id === id && reply.type !== 'progress' && resolve(reply));
      lakewright.post({ type: 'call', id, method, input });
    }),
  });
}

function clickTab(name) {
  const tabs = globalThis.document.querySelectorAll('[aria-label=Views] [role=tab]');
  const tab = [...tabs].find(({ textContent }) => textContent.trim().startsWith(name));
  tab?.click();
  return tab !== undefined;
}

function textAt(selector) {
  return globalThis.document.querySelector(selector)?.textContent.trim();
}

async function scroll({ selector, frames }) {
  const list = globalThis.document.querySelector(selector);
  const nextFrame = () => new Promise(globalThis.requestAnimationFrame);
  let [last, longest] = [await nextFrame(), 0];
  for (let frame = 0; frame < frames; frame++) {
    list.scrollTop += 40;
    const now = await nextFrame();
    [last, longest] = [now, Math.max(longest, now - last)];
  }
  return { longest, pixels: list.scrollTop };
}

/** Looks on every frame, where a locator would look ever more rarely. */
const shown = async (page, selector) =>
  (await page.waitForFunction(textAt, selector, PATIENCE)).jsonValue();

const firstPage = (view, selector, answerOf) => (size) =>
  inApp(async ({ input, timed, page, open }) => {
    const { table, commits } = input[size];
    const text = await timed(() => open(table, view).then(() => shown(page, selector)));
    return answerOf(text, commits);
  });

const history = firstPage('History', `${COMMITS} [role=option]`, (text, commits) => {
  assert.ok(text.replaceAll(',', '').includes(String(commits - 1)), text);
  return 'the newest commit';
});
const snapshots = firstPage('History', `${COMMITS} [role=option]`, (text, commits) => {
  assert.ok(text.includes(String(snapshotId(commits - 1)).slice(0, 4)), text);
  return 'the newest snapshot';
});
const rows = firstPage('Data', CELLS, (firstId) => firstId);

const scrolling = (load) =>
  inApp(async ({ input: { many }, timed, note, page, open }) => {
    await open(many.table, 'History');
    await shown(page, `${COMMITS} [role=option]`);
    await page.evaluate(
      (calls) => calls.forEach((call) => globalThis.call(...call)),
      load({ table: many.table }),
    );
    const { longest, pixels } = await timed(() =>
      page.evaluate(scroll, { selector: COMMITS, frames: SCROLLED_FRAMES }),
    );
    assert.ok(pixels > 0);
    note('longest frame gap', `${Math.round(longest)} ms, over ${Math.round(pixels)} px`);
    return SCROLLED_FRAMES;
  });

const heavyWork = (address) => [
  ['doctor.table', { address, deep: true }],
  ['rows.query', { address, at: '1', sql: ENDLESS, limit: 1 }],
];

/** From the click until the engine says that the work has ended. */
const stopping = (size, start) =>
  inApp(async ({ input, timed, page, open }) => {
    await start(page, (view) => open(input[size].table, view));
    // Taken late, since the table's opening has a Stop button of its own.
    await page.waitForTimeout(3000);
    const stop = await page.getByRole('button', { name: 'Stop', exact: true }).elementHandle();
    return timed(() =>
      stop.evaluate(
        (button) =>
          new Promise((resolve, reject) => {
            setTimeout(() => reject(new Error('The work did not stop.')), 30_000);
            globalThis.lakewright.onReply(({ error }) => error && resolve(error.code));
            button.click();
          }),
      ),
    );
  });

async function startQuery(page, open) {
  await open('SQL');
  await page.getByRole('textbox', { name: 'SQL query' }).fill(ENDLESS);
  await page.keyboard.press('ControlOrMeta+Enter');
}

const againstFew = (measure) => ({
  within: 2,
  ours: measure('many'),
  peer: { name: `${FEW_COMMITS} commits`, run: measure('few') },
});

async function serve(input) {
  run('npm', ['run', '--silent', 'build']);
  const closeScreen = await setUpJourneys();
  return { input, stop: async () => closeScreen?.() };
}

const eventsOf = (folder, commits) => ({
  ...writeEvents(folder, { commits, filesEach: 1 }),
  commits,
});

export default [
  {
    name: 'window',
    unit: 'commits',
    size: 100_000,
    growth: false,
    timeOnly: true,
    prepare: async (folder, size) => ({
      few: await tableOf(join(folder, 'few'), FEW_COMMITS),
      many: await tableOf(join(folder, 'many'), size),
    }),
    serve,
    works: [
      { name: 'history', title: 'First page of history on screen', ...againstFew(history) },
      { name: 'rows', title: 'First page of rows on screen', ...againstFew(rows) },
      {
        name: 'scroll',
        title: `Scroll history for ${SCROLLED_FRAMES} frames during a deep doctor and a query`,
        ours: scrolling(heavyWork),
        peer: { name: 'an idle engine', run: scrolling(() => []) },
      },
      { name: 'stop-query', title: 'Stop a query', ours: stopping('few', startQuery) },
      {
        name: 'stop-doctor',
        title: 'Stop a doctor',
        ours: stopping('many', (_, open) => open('Doctor')),
      },
    ],
  },
  {
    name: 'window-iceberg',
    unit: 'snapshots',
    size: 10_000,
    growth: false,
    timeOnly: true,
    prepare: (folder, size) => ({
      few: eventsOf(join(folder, 'few'), FEW_COMMITS),
      many: eventsOf(join(folder, 'many'), size),
    }),
    serve,
    works: [
      { name: 'history', title: 'First page of history on screen', ...againstFew(snapshots) },
    ],
  },
];
