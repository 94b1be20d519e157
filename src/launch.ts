#!/usr/bin/env node
import { loadBundle } from './load-bundle.ts';

await loadBundle(import.meta.dirname).runCommand();
