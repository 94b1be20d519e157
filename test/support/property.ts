// Where every property test gets its seed and its number of runs. `npm run fuzz` sets the two variables.
const { KEELSON_SEED = '1', KEELSON_RUNS_FACTOR = '1' } = process.env;

/** The parameters for `fc.assert` or `fc.sample`. */
export const seeded = (runs = 100) => ({ seed: Number(KEELSON_SEED), numRuns: runs * Number(KEELSON_RUNS_FACTOR) });
