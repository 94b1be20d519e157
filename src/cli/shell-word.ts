export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The command that sets a variable: for PowerShell on Windows, and for a POSIX shell elsewhere. */
export const exportLine = (name: string, value: string): string =>
  process.platform === 'win32'
    ? `$env:${name} = '${value.replace(/['\u2018-\u201b]/g, '$&$&')}'`
    : `export ${name}=${shellWord(value)}`;
