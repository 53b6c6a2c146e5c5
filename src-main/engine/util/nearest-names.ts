function editDistance(left: string, right: string): number {
  let previous = Array.from({ length: right.length + 1 }, (_, index) => index);
  for (let row = 0; row < left.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < right.length; column++) {
      const replace = (previous[column] ?? 0) + Number(left[row] !== right[column]);
      current.push(Math.min(replace, (previous[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    previous = current;
  }
  return previous[right.length] ?? 0;
}

const SUGGESTIONS = 3;
const COMPARED_LENGTH = 64;
/** Fewer letters than this are part of many a name by chance. */
const LEAST_PART = 4;

/** For "did you mean". Names that contain the wanted one come first, however long they are. */
export function nearestNames(wanted: string, names: string[]): string[] {
  const plain = (name: string): string => name.slice(0, COMPARED_LENGTH).toLowerCase();
  const part = plain(wanted);
  const distanceTo = (name: string): number =>
    editDistance(part, name) -
    (part.length >= LEAST_PART && name.includes(part) ? COMPARED_LENGTH : 0);
  return names
    .map((name) => ({ name, distance: distanceTo(plain(name)) }))
    .sort((left, right) => left.distance - right.distance)
    .slice(0, SUGGESTIONS)
    .map(({ name }) => name);
}
