import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';

const SPECIFIER = /\b(?:from|import)\s*\(?'(\.[^']*)'/g;
/** A layer's folder, or a feature's. Within one, only files are checked. */
const FOLDER = /^(?:src-main\/engine|src-renderer\/features|src-main|src-renderer)\/[^/]+(?=\/)/;

const folderOf = (file) => FOLDER.exec(file)?.[0];

function readGraphs(root) {
  const sources = ['src-main', 'src-renderer'].flatMap((top) =>
    readdirSync(join(root, top), { recursive: true })
      .filter((name) => /\.(ts|svelte)$/.test(name))
      .map((name) => posix.join(top, ...name.split(sep))),
  );
  const files = new Map(sources.map((file) => [file, new Set()]));
  const folders = new Map(sources.map((file) => [folderOf(file), new Set()]));
  for (const [file, imports] of files) {
    for (const [, specifier] of readFileSync(join(root, file), 'utf8').matchAll(SPECIFIER)) {
      const target = targetOf(files, file, specifier);
      if (!target) continue;
      imports.add(target);
      if (folderOf(target)) folders.get(folderOf(file)).add(folderOf(target));
    }
  }
  return { files, folders };
}

function targetOf(files, file, specifier) {
  const path = posix.join(posix.dirname(file), specifier);
  return [path, `${path}.ts`, `${path}/index.ts`].find((candidate) => files.has(candidate));
}

/** The shortest cycle that an import from `from` to `to` closes, if there is one. */
function cycleThrough(graph, from, to) {
  const paths = new Map([[to, [from, to]]]);
  for (const [node, path] of paths) {
    if (node === from) return path;
    for (const next of graph.get(node) ?? [])
      if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  return undefined;
}

/** An ESLint rule against cycles between files, and between folders. Imports of types count. */
export function importCycles(root = resolve(import.meta.dirname, '../..')) {
  let graphs;
  return {
    meta: { type: 'problem', schema: [] },
    create(context) {
      const { files, folders } = (graphs ??= readGraphs(root));
      const file = relative(root, context.filename).split(sep).join('/');
      const check = ({ source }) => {
        const target = source?.value?.startsWith?.('.') && targetOf(files, file, source.value);
        if (!target) return;
        const [from, to] = [folderOf(file), folderOf(target)];
        const cycle =
          cycleThrough(files, file, target) ??
          (from && to && from !== to && cycleThrough(folders, from, to));
        if (cycle) context.report({ node: source, message: `Import cycle: ${cycle.join(' → ')}` });
      };
      return {
        ImportDeclaration: check,
        ImportExpression: check,
        ExportAllDeclaration: check,
        ExportNamedDeclaration: check,
        TSImportType: check,
      };
    },
  };
}
