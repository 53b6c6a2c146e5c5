export { inferSchema } from './infer';
export { loadSource, type LoadedSource } from './load';
export { indexOfName, nameKey, type SourceField } from './names';
