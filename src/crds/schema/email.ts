// One address of RFC 5322, as Go's net/mail reads it. No two parts can match the same text, so nothing backtracks far.
import { parseAddress } from '../../machinery/ip-syntax.ts';

const MAX_LENGTH = 1000;

const SPACE = '[ \\t]*';
const LETTER = String.raw`[^\0- \x7f"(),.:;<>@[\\\]]`;
const DOTTED = `${LETTER}+(?:\\.${LETTER}+)*`;
const QUOTED_LETTER = String.raw`(?:[^\0-\x08\n-\x1f\x7f"\\]|\\.)`;
const commentAround = (inner: string): string => String.raw`\((?:[^()\\]|\\.${inner && `|${inner}`})*\)`;
const COMMENT = commentAround(commentAround(commentAround('')));
const COMMENTS = `(?:[ \\t]|${COMMENT})*`;

const ADDRESS = `(?:${DOTTED}|"${QUOTED_LETTER}+")@${SPACE}(?:${DOTTED}|\\[([^\\]]*)\\])`;
const WORD_PART = `${LETTER}|\\.|"${QUOTED_LETTER}*"`;
const NAME = `(?:${WORD_PART})(?:${WORD_PART}|[ \\t]|${COMMENT})*`;
const MAILBOX = `${SPACE}(?:${ADDRESS}|(?:${NAME})?<${SPACE}${ADDRESS}>)${COMMENTS}`;

/** A group, such as `name: a@b;`, passes if it has one member. */
const EMAIL = new RegExp(`^(?:${MAILBOX}|${SPACE}${NAME}:${MAILBOX};${COMMENTS})$`);

export function isEmail(text: string): boolean {
  const match = text.length <= MAX_LENGTH ? EMAIL.exec(text) : null;
  const bracketed = match?.slice(1).find((each) => each !== undefined);
  return match !== null && (bracketed === undefined || typeof parseAddress(bracketed) !== 'string');
}
