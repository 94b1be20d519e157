export const TEST_GROUP = 'keelson.test';
export const TEST_VERSION = `${TEST_GROUP}/v1`;
