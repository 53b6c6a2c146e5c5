import { invalidInput } from '../../../../contract/errors';
import { toLocation } from '../../../storage/locations';
import type { CatalogKind } from '../kind';
import { HadoopCatalog } from './hadoop-catalog';

export const hadoop: CatalogKind = {
  name: 'hadoop',
  title: 'Hadoop',
  schemes: [],
  define({ warehouse }) {
    if (!warehouse) {
      throw invalidInput(
        'The Hadoop catalog has no warehouse.',
        'Set its warehouse to the folder that holds its namespaces.',
      );
    }
    const uri = toLocation(warehouse);
    return { uri, open: (context, name) => new HadoopCatalog(context, name, uri) };
  },
};
