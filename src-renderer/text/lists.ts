/** The list without the item if it is there, and otherwise with it at the end. */
export function toggled<T>(items: T[], item: T): T[] {
  return items.includes(item) ? items.filter((other) => other !== item) : [...items, item];
}
