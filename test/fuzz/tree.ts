// Protobuf and DER are trees of tags and lengths. A change to the tree keeps the lengths around it right, and so is
// read by the code for that place. A node is `{tag, bytes}` or `{tag, children}`, and a format is `{read, head, ...}`.
import { mutateBytes, mutateList, ODD_TEXTS, repeated } from './mutate.ts';

const contentOf = (format, { bytes, children }) => bytes ?? writeTree(format, children);

export function writeTree(format, nodes) {
  const written = new Map();
  const write = (node) => {
    const content = contentOf(format, node);
    return written.set(node, Buffer.concat([format.head(node.tag, content.length), content])).get(node);
  };
  return Buffer.concat(nodes.map((node) => written.get(node) ?? write(node)));
}

export const nodesIn = (nodes) => [...new Set(nodes)].flatMap((node) => [node, ...nodesIn(node.children ?? [])]);

/** `content` within `count` elements, which have the tags in turn from the inside out. */
export function nested(format, tags, count, content) {
  const heads = [];
  for (let { length } = content; heads.length < count; length += heads.at(-1).length)
    heads.push(format.head(tags[heads.length % tags.length], length));
  return Buffer.concat([...heads.reverse(), content]);
}

function changeNode(random, format, node, donors, most) {
  const content = contentOf(format, node);
  const become = (other) => Object.assign(node, { bytes: undefined, children: undefined }, other);
  const donor = random.pick(donors);
  const copy = () => ({ bytes: contentOf(format, donor) });
  const list = () => mutateList(random, node.children, most, (child) => contentOf(format, child).length + 4);
  random.either(
    () => become({ bytes: mutateBytes(random, content, most) }),
    () => become({ bytes: format.edge(random, node.tag) }),
    () => become({ bytes: format.edge(random, node.tag) }),
    () => become({ bytes: Buffer.from(random.pick(ODD_TEXTS)) }),
    () => become({ bytes: repeated(content, random.rarelyLarge(most / (content.length + 1))) }),
    () => become({ bytes: nested(format, [node.tag], random.rarelyLarge(most / 64), content) }),
    () => become({ tag: format.tag(random, node.tag), bytes: content }),
    () => become(copy()),
    () => become(node.children ? { children: [...node.children, { tag: donor.tag, ...copy() }] } : copy()),
    () => become(node.children ? { children: list() } : { bytes: Buffer.alloc(0) }),
  );
}

/** `donors` are nodes of other inputs. A change adds about `most` bytes at most. */
export function mutateTree(random, format, bytes, donors, most) {
  const roots = format.read(bytes);
  const nodes = nodesIn(roots);
  if (nodes.length === 0) return bytes;
  // Inner nodes first, or a change within a node that has been repeated would be multiplied.
  const places = Array.from({ length: random.size(3) }, () => random.below(nodes.length)).sort((a, b) => b - a);
  for (const place of places) changeNode(random, format, nodes[place], donors, most);
  return writeTree(format, roots);
}
