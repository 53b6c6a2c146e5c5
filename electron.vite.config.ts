import { svelte } from '@sveltejs/vite-plugin-svelte';
import { resolve } from 'node:path';
import { defineConfig, type MainViteConfig } from 'electron-vite';

/** Loading these from node_modules, file by file, would double the command line's start-up. */
const bundled = [
  '@duckdb/node-api',
  'apache-arrow',
  'avsc',
  'commander',
  'lossless-json',
  'lru-cache',
  'yaml',
  'zod',
];
const native = ['@duckdb/node-bindings'];

const outDir = (part: string) => resolve(process.env.LAKEWRIGHT_OUT ?? 'out', part);
const commandLine = { cli: 'src-main/cli/main.ts', worker: 'src-main/ipc/worker.ts' };

function nodeSide(input: Record<string, string>): MainViteConfig {
  return {
    build: {
      outDir: outDir('main'),
      target: 'node20',
      externalizeDeps: { exclude: bundled, include: native },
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
        chunkSizeWarningLimit: 2000,
        // The content security policy allows no data: URLs for scripts or fonts.
        assetsInlineLimit: 0,
        rolldownOptions: { input: 'src-renderer/index.html', checks: { pluginTimings: false } },
      },
    },
  };
});
