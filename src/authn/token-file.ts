import { createHash } from 'node:crypto';
import type { User } from '../contracts/user.ts';
import { withAuthenticated } from './authenticator.ts';

/** Tokens are looked up by digest, so the time that a lookup takes says nothing about them. */
const digest = (token: string): string => createHash('sha256').update(token).digest('base64');

function columnsOf(line: string): string[] | undefined {
  const matches = [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,"]*)),/gy)];
  const isWhole = matches.reduce((length, [match]) => length + match.length, 0) === line.length + 1;
  return isWhole ? matches.map(([, quoted, plain = '']) => quoted?.replaceAll('""', '"') ?? plain) : undefined;
}

/** Reads lines of `token,user,uid,"group,group"`. What it throws names a line and never quotes one. */
export function staticTokens(csv: string): (token: string) => User | undefined {
  const users = new Map<string, User>();
  let number = 1;
  // A column in quotes can hold a line break.
  for (const [line] of csv.replace(/\r(?=\n|$)/g, '').matchAll(/(?:"[^"]*"|[^\n])*\n?/g)) {
    const first = number;
    number += line.split('\n').length - 1;
    if (line === '' || line === '\n') continue;
    const columns = columnsOf(line.replace(/\n$/, ''));
    if (!columns) throw new Error(`line ${first} has a misplaced quotation mark`);
    const [token, name = '', uid, groups] = columns;
    if (uid === undefined) throw new Error(`line ${first} must have at least 3 columns (token, user name, user uid)`);
    if (token) users.set(digest(token), { name, uid, groups: withAuthenticated(groups ? groups.split(',') : []) });
  }
  return (token) => users.get(digest(token));
}
