import { connectHost } from '../api/connect';

export const host = connectHost();
