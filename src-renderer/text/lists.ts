/** The list without the item if it is there, and otherwise with it at the end. */
export function toggled<T>(items: T[], item: T): T[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}

/** The first `limit` items, and as many again of the later ones that `matters` picks. */
export function firstOf<T>(items: T[], limit: number, matters?: (item: T) => boolean): T[] {
  if (items.length <= limit) return items;
  const later = matters ? items.slice(limit).filter(matters) : [];
  return [...items.slice(0, limit), ...later.slice(0, limit)];
}
