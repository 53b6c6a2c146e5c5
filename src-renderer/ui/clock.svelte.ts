const TICK_MS = 30_000;

/** The time, as often as relative times need it. */
export const clock = $state({ now: Date.now() });

setInterval(() => (clock.now = Date.now()), TICK_MS);
