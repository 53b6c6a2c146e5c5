import { LakewrightError } from '../../../../contract/errors';
import type { JsonObject } from '../../../codecs/json';
import type { EngineContext } from '../../../context';
import { isAbsolute, normalise } from '../../../storage/locations';
import { catalogName, declaredMetadataFolder, encodeMetadata } from '../metadata/file';

/** Writes a metadata file, then lets `point` make it current. */
export async function publish(
  { storage, newId }: EngineContext,
  metadata: JsonObject,
  version: number,
  point: (file: string) => Promise<number | 'unknown'>,
): Promise<{ result: 'written' | 'lost' | 'unknown'; location: string }> {
  const file = `${declaredMetadataFolder(metadata)}/${catalogName(metadata, version, newId())}`;
  const location = normalise(file);
  const written =
    isAbsolute(location) &&
    (await storage.write(location, encodeMetadata(metadata, location), 'create-if-absent'));
  if (written !== 'written') {
    throw new LakewrightError('storage-failed', `Cannot write ${location}.`, {
      path: location,
      hint: "The table is unchanged. Check that the folder's path is absolute and its disk is sound.",
    });
  }
  // Left behind, a file that never became current would mislead whoever opens the table by path.
  const withdraw = () => storage.delete(location).catch(() => undefined);
  const changed = await point(file).catch(async (error: unknown) => {
    if (error instanceof LakewrightError) await withdraw();
    throw error;
  });
  if (changed === 'unknown') return { result: 'unknown', location };
  if (changed === 0) await withdraw();
  return { result: changed === 0 ? 'lost' : 'written', location };
}
