import { z } from 'zod';
import { LakewrightError } from '../../../contract/errors';
import { decodeUserText } from '../../codecs/user-text';
import type { Storage } from '../../storage/storage';
import { LIMITS } from '../../util/limits';

/** A project's folder, and a compiled file's template within it. */
const COMPILED = /^(.*)\/target\/compiled\/[^/]+(\/.*)$/;
/** dbt keeps the tests of a `schema.yml` in a folder of that name. */
const MODEL = /\/compiled\/(.*\/)?models\/(?!.*\.ya?ml\/)/;

const manifest = z.object({ nodes: z.record(z.string(), z.unknown()) });
const model = z.object({
  resource_type: z.literal('model'),
  package_name: z.string(),
  original_file_path: z.string(),
  schema: z.string(),
  alias: z.string(),
});

function projectsOf(locations: string[]): string[] {
  return [...new Set(locations.flatMap((location) => COMPILED.exec(location)?.[1] ?? []))];
}

export function isCompiledModel(location: string): boolean {
  return MODEL.test(location);
}

/** In a project that has been compiled, the compiled files stand for their templates. */
export function withoutTemplates(locations: string[]): string[] {
  const templates = new Set(
    locations.map((location) => COMPILED.exec(location)?.slice(1).join('')),
  );
  const others = projectsOf(locations).flatMap((project) => [
    `${project}/target/run/`,
    `${project}/macros/`,
  ]);
  return locations.filter(
    (location) => !templates.has(location) && !others.some((folder) => location.startsWith(folder)),
  );
}

async function nodesOf(storage: Storage, project: string): Promise<unknown[]> {
  try {
    const range = { offset: 0, length: LIMITS.unpackedBytes };
    const text = decodeUserText(await storage.read(`${project}/target/manifest.json`, range));
    return Object.values(manifest.safeParse(JSON.parse(text)).data?.nodes ?? {});
  } catch (error) {
    // Without a manifest, a model goes by the name of its file.
    if (error instanceof LakewrightError || error instanceof SyntaxError) return [];
    throw error;
  }
}

/** The schema and name that each compiled model is built under, by its file's location. */
export async function modelRelations(
  storage: Storage,
  locations: string[],
): Promise<Map<string, string[]>> {
  const relations = new Map<string, string[]>();
  for (const project of projectsOf(locations)) {
    for (const node of await nodesOf(storage, project)) {
      const { data } = model.safeParse(node);
      if (!data) continue;
      const path = data.original_file_path.replaceAll('\\', '/');
      relations.set(`${project}/target/compiled/${data.package_name}/${path}`, [
        data.schema,
        data.alias,
      ]);
    }
  }
  return relations;
}
