/** The words of the IANA database that are not written as a capital and then small letters. */
// biome-ignore format: a table
const IRREGULAR_WORDS = [
  'ACT', 'CET', 'CHAT', 'CST6CDT', 'EET', 'EST', 'EST5EDT', 'GB', 'GMT', 'GMT0', 'HST', 'IN', 'LHI', 'MET', 'MST',
  'MST7MDT', 'NSW', 'NZ', 'PRC', 'PST8PDT', 'ROC', 'ROK', 'SU', 'UCT', 'US', 'UTC', 'WET', 'BajaNorte', 'BajaSur',
  'ComodRivadavia', 'DeNoronha', 'DumontDUrville', 'EasterIsland', 'McMurdo', 'au', 'es', 'of',
];

/** The database has dropped these, and Intl has not. */
const WITHDRAWN = ['Canada/East-Saskatchewan', 'US/Pacific-New'];

function isSpelledAsListed(word: string): boolean {
  const irregular = IRREGULAR_WORDS.find((each) => each.toLowerCase() === word.toLowerCase());
  return irregular ? word === irregular : /^([A-Z][a-z]*|\d+)$/.test(word);
}

/** Whether the IANA database has a zone of exactly this name. */
export function isTimeZone(name: string): boolean {
  // The database's zone for a machine that was never set up, which Intl lacks.
  if (name === 'Factory') return true;
  // Intl also takes any mix of cases, offsets, and Java's abbreviations such as PST. Go takes none of them.
  if (name.length > 64 || WITHDRAWN.includes(name) || !name.split(/[/_+-]/).every(isSpelledAsListed)) return false;
  if (name.length === 3 && (name === 'ACT' || !IRREGULAR_WORDS.includes(name))) return false;
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return true;
  } catch {
    return false;
  }
}

// biome-ignore format: a table
const AREAS = [
  'Africa', 'America', 'America/Argentina', 'America/Indiana', 'America/Kentucky', 'America/North_Dakota', 'Antarctica',
  'Arctic', 'Asia', 'Atlantic', 'Australia', 'Brazil', 'Canada', 'Chile', 'Etc', 'Europe', 'Indian', 'Mexico', 'Pacific',
  'US',
];

/** Why Go cannot load a zone. It looks for a file of that name, so an area is a directory. */
export function timeZoneProblem(name: string): string | undefined {
  if (name === '' || name === 'Local' || isTimeZone(name)) return undefined;
  if (/^[/\\]|\.\./.test(name)) return 'time: invalid location name';
  if (AREAS.includes(name)) return 'is a directory';
  const steps = name.split('/', 4);
  const isBelowZone = steps.some((_, count) => count > 0 && isTimeZone(steps.slice(0, count).join('/')));
  return isBelowZone ? 'not a directory' : `unknown time zone ${name}`;
}
