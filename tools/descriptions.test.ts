import { expect, test } from 'vitest';
import { readModel, restoreLineBreaks, unescapeComment } from './descriptions.ts';

test('escapes are undone once', () => {
  expect(unescapeComment(String.raw`\&#39;a\&#39; &#x3D; \"b\" &amp;lt; \\d`)).toBe(String.raw`'a' = "b" &lt; \d`);
});

test('paragraphs get their breaks back', () => {
  expect(restoreLineBreaks('One. Two.  Three:  - four')).toBe('One. Two.\n\nThree:\n\n- four');
});

test("a class's comments are read under the fields' names in JSON", () => {
  const declaration = [
    ...['/**', '* A page.', '*/', 'export declare class V1Page {'],
    ...['    /**', '    * Where to go on.', '    */', "    '_continue'?: string;", "    'bare': V1Other;", '}'],
  ].join('\n');
  const code = '{\n "name": "_continue",\n "baseName": "continue",\n}';
  expect(readModel(declaration, code)).toEqual({ description: 'A page.', fields: { continue: 'Where to go on.' } });
});
