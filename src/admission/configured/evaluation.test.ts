import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AdmissionLanguage } from '../../cel/admission-language.ts';
import { OwnContext } from '../../registry/own-context.ts';
import { asker, Evaluation } from './evaluation.ts';

const context = new OwnContext();
const request = {
  context,
  user: { name: 'ann', groups: [] },
  resource: { group: '', name: 'pods' },
  namespace: 'a',
  name: 'p',
};
const subject = { request, object: null, oldObject: null, attributes: {} };
const language = new AdmissionLanguage();

function run(authorize, ...sources) {
  const compiled = sources.map((source) => ({
    source,
    program: language.compile(source, { hasAuthorizer: true }, [], true),
  }));
  return new Evaluation({ subject, ask: asker({ authorize }, context) }, 10_000_000).runAll(compiled);
}

test('an expression waits for the authorizer, which hears each question once', async () => {
  const asked = [];
  const authorize = (_, access) => {
    asked.push(access);
    return setImmediate({ verdict: access.verb === 'list' ? 'allow' : 'none', reason: '' });
  };
  const pods = 'authorizer.group("").resource("pods").fieldSelector("spec.nodeName=n")';
  const list = `${pods}.check("list").allowed()`;
  expect(await run(authorize, list, `${list} && ${pods}.check("watch").allowed()`)).toEqual([true, false]);
  const fieldSelector = [{ key: 'spec.nodeName', operator: 'In', values: ['n'] }];
  expect(asked).toMatchObject([
    { verb: 'list', fieldSelector },
    { verb: 'watch', fieldSelector },
  ]);
});

test('an authorizer that fails allows nothing', async () => {
  const check = 'authorizer.requestResource.check("get")';
  const authorize = () => Promise.reject(new Error('down'));
  expect(await run(authorize, `${check}.allowed()`, `${check}.errored()`, `${check}.error()`)).toEqual([
    false,
    true,
    'down',
  ]);
});
