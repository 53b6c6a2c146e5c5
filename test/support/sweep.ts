/** `npm run test:campaigns` and `test:campaigns:e2e` try every case of a sweep. */
export const isCampaign = process.env.npm_lifecycle_event?.startsWith('test:campaigns') ?? false;

/** A sweep over the writes at which a fault can strike goes by this many at a time. */
export const FAULT_STEP = isCampaign ? 1 : 3;
