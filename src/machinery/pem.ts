export interface PemBlock {
  /** Such as `CERTIFICATE`. */
  readonly type: string;
  /** From `-----BEGIN` to the last dash. */
  readonly text: string;
  /** What stands between the two lines. */
  readonly body: string;
}

/** The blocks of a PEM file. Text between blocks is ignored, as every reader of PEM ignores it. */
export function readPem(pem: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  let begin: RegExpExecArray | undefined;
  for (const line of pem.matchAll(/-----(BEGIN|END) ([^\r\n-]{0,100})-----/g)) {
    const [marker, edge, type = ''] = line;
    if (edge === 'END' && begin?.[2] === type) {
      blocks.push({
        type,
        text: pem.slice(begin.index, line.index + marker.length),
        body: pem.slice(begin.index + begin[0].length, line.index),
      });
    }
    begin = edge === 'BEGIN' ? line : undefined;
  }
  return blocks;
}

export const pemBlocks = (pem: string, type: string): string[] =>
  readPem(pem).flatMap((block) => (block.type === type ? [block.text] : []));
