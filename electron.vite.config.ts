import { svelte } from '@sveltejs/vite-plugin-svelte';
import { resolve } from 'node:path';
import { defineConfig, type MainViteConfig } from 'electron-vite';
import type { Plugin } from 'vite';

const license = { fileName: 'third-party-licenses.md' };
const outDir = (part: string) => resolve(process.env.LAKEWRIGHT_OUT ?? 'out', part);
const commandLine = { cli: 'src-main/cli/main.ts', worker: 'src-main/ipc/worker.ts' };

/** electron-vite declares `require` and `__dirname` even in chunks that have their own, as Azure's does. */
const withoutShims: Plugin = {
  name: 'without-commonjs-shims',
  configResolved({ plugins }) {
    delete plugins.find(({ name }) => name === 'vite:esm-shim')?.renderChunk;
  },
};

/**
 * Every library is bundled but those in `dependencies`, which carry binaries. So an install runs
 * the versions in the lock file, and the command line starts in half the time.
 */
function nodeSide(input: Record<string, string>): MainViteConfig {
  return {
    plugins: [withoutShims],
    build: {
      outDir: outDir('main'),
      target: 'node20',
      license,
      rolldownOptions: {
        input,
        // Chunks lie beside the entries, so that any of them finds the worker and the renderer.
        output: { format: 'es', chunkFileNames: '[name]-[hash].js' },
      },
    },
  };
}

export default defineConfig(({ mode }) => {
  if (mode === 'cli') return { main: nodeSide(commandLine) };
  return {
    main: nodeSide({ ...commandLine, index: 'src-main/index.ts' }),
    preload: {
      build: {
        outDir: outDir('preload'),
        target: 'node20',
        // A sandboxed preload is one CommonJS file.
        rolldownOptions: {
          input: { preload: 'src-main/preload.ts' },
          output: { format: 'cjs', entryFileNames: '[name].cjs' },
        },
      },
    },
    renderer: {
      root: 'src-renderer',
      plugins: [svelte()],
      build: {
        outDir: outDir('renderer'),
        // Not Electron's own Chromium, since `serve` gives the same page to any browser.
        target: 'es2023',
        minify: true,
        license,
        chunkSizeWarningLimit: 2000,
        // The content security policy allows no data: URLs for scripts or fonts.
        assetsInlineLimit: 0,
        rolldownOptions: { input: 'src-renderer/index.html', checks: { pluginTimings: false } },
      },
    },
  };
});
