// Runs before each test file of a project whose files share their modules.
import { afterAll } from 'vitest';
import { clearScratch } from './cli';

afterAll(clearScratch);
