// Parts of a user that are read from single claims. Each throws if the token must be refused.
import { getOwn, type JsonObject } from '../../machinery/json/value.ts';

export type FromClaims<T> = (claims: JsonObject) => T;

export const textClaim =
  (name: string): FromClaims<string> =>
  (claims) => {
    const value = getOwn(claims, name);
    if (value !== null && typeof value !== 'string')
      throw new Error(`claim ${name} is ${value === undefined ? 'not present' : 'not a string'}`);
    return value ?? '';
  };

export const usernameClaim =
  (name: string, prefix: string): FromClaims<string> =>
  (claims) => {
    const username = textClaim(name)(claims);
    if (!username) throw new Error(`claim ${name} is empty`);
    if (name === 'email' && claims.email_verified !== undefined && claims.email_verified !== true)
      throw new Error('email not verified');
    return prefix + username;
  };

export const groupsClaim =
  (name: string, prefix: string): FromClaims<string[]> =>
  (claims) => {
    return [getOwn(claims, name) ?? []].flat().map((group) => {
      if (group !== null && typeof group !== 'string')
        throw new Error(`claim ${name} is not a string or a list of strings`);
      return prefix + (group ?? '');
    });
  };

export const requiredClaim =
  (name: string, value: string): FromClaims<void> =>
  (claims) => {
    if (textClaim(name)(claims) !== value) throw new Error(`required claim ${name} value does not match`);
  };
