import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import ts from 'typescript';

/** Each module is taken alone, so nothing of the server's own types can reach the package's. */
export function writeDeclarations(modules: readonly string[]): void {
  for (const module of modules) {
    const source = readFileSync(`src/${module}.ts`, 'utf8');
    const { outputText, diagnostics = [] } = ts.transpileDeclaration(source, { reportDiagnostics: true });
    for (const { messageText } of diagnostics)
      throw new Error(`src/${module}.ts: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`);
    mkdirSync(dirname(`dist/${module}`), { recursive: true });
    writeFileSync(`dist/${module}.d.ts`, outputText.replaceAll(".ts';", ".js';"));
  }
}
