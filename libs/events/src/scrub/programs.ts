import { after, type Finder, flag, following, letter, nth, operands } from "./arguments.js";
import { isOperand } from "./operand.js";
import { pattern, type Span } from "./spans.js";

const PORTS = String.raw`\d+:\d`;

const loginPassword = letter(String.raw`p(?! +${PORTS}|[a-z-]+(?![^\s=]))=?`);
const assignments = after(/\s["']?[\w.][\w.-]{0,100}=(?!@)/g);

/** Where each program takes a secret that no name beside it marks. A subcommand can stand for its programs. */
const PROGRAMS: [names: string, ...finders: Finder[]][] = [
  // HTTP and transfers
  ["curl", after(/\s-b +(?=["']?[\w.-]+=)/g)],
  ["lftp", after(/\s-u +["']?[^\s,]{1,100},/g)],
  ["sshpass", after(/^(?: +-[veV])* +-p *|\ssshpass +-p */g)],
  ["snmp(?:get|set|walk|bulkwalk)", flag("-[cAX]")],
  // Databases and directories
  ["(?:mysql|mariadb)-?admin", after(/\s-p(?=\S)/g), operands(following(/^password$/))],
  ["(?:mysql|mariadb)[a-z-]{0,12}", after(pattern("g")`\s-p(?!${PORTS})`)],
  [
    "(?:redis|valkey)-(?:cli|benchmark)",
    flag("-a"),
    operands((words) => (/^auth$/i.test(words[0]?.text ?? "") ? words.slice(1, 3).slice(-1) : []), {
      valued: /^-[hpnuas]$/,
    }),
  ],
  ["sqlcmd|bcp|osql|ipmitool|mosquitto_[a-z]{2,3}|zip|unzip", letter("P")],
  ["SETUSER|setuser", after(/\s['"\\]?>/g)],
  ["connect to", flag("using")],
  ["sqlplus|expdp|impdp|rman", after(/^(?: +-\w+)* +\w{1,40}\//g)],
  ["rabbitmqctl", operands(following(/^(?:add_user|change_password|authenticate_user)$/, 2))],
  ["ldappasswd", letter("[xZv]{0,4}[wsa]")],
  ["ldap(?:search|add|modify|delete|modrdn|compare|whoami)", letter("[xLZvc]{0,6}w")],
  ["slappasswd", letter("s")],
  // Accounts
  ["login|mongo[a-z]{0,7}|cqlsh|cypher-shell|twine", loginPassword],
  [
    "vault login",
    operands((words) => words.slice(0, 1).filter(({ text }) => !text.includes("=")), {
      loose: true,
      valued: /^-(?:method|path|address|namespace)$/,
    }),
  ],
  [
    "htpasswd",
    operands(nth(2), { when: /^(?=.*\s-[a-zA-Z]{0,9}b)(?=.*\s-[a-zA-Z]{0,9}n)/s, valued: /^-\w*[Cr]$/ }),
    operands(nth(3), { when: /\s-[a-zA-Z]{0,9}b/, valued: /^-\w*[Cr]$/ }),
  ],
  ["mosquitto_passwd", operands(nth(3), { when: /\s-c?b/ })],
  ["user(?:add|mod)", flag("-p")],
  ["net user", operands((words) => words.slice(1, 2).filter(({ text }) => !text.startsWith("/")))],
  ["cmdkey|schtasks|signtool", after(/\s\/(?:pass:|r?p +)/gi)],
  ["wpa_passphrase", operands(nth(2))],
  ["doctl", flag("-t")],
  // Keys and archives
  ["7z[az]?|rar|unrar", after(/\s-h?p(?=[^\s-])/g)],
  ["ssh-keygen", flag("-[NP]")],
  ["openssl passwd", operands(nth(1), { valued: /^-(?:salt|in)$/ })],
  ["openssl", flag("-[kK]|-hmac")],
  [
    "security",
    flag("-[wpP]", /^ +(?:add-\w+-password|\w+-keychain|import)\b/),
    flag("-k", /^ +set-key-part/),
  ],
  ["encrypt_string", operands(nth(1), { valued: /^(?:-n|--[a-z-]*(?:name|id|file))$/ })],
  // Stores of secrets and settings
  ["user-secrets set", operands(nth(2), { valued: /^(?:-p|--project|--id)$/ })],
  ["secrets? set", flag("-b|--body|--value"), assignments],
  ["kv (?:put|patch)", assignments],
  ["create secret", after(/\s--from-literal[ =]["']?[\w.-]{1,100}=/g)],
  ["secretsmanager", flag("--secret-string")],
  ["put-parameter", flag("--value", /SecureString/)],
  ["config set", operands(nth(2), { when: /\s--secret\b/, valued: /^(?:-s|--stack)$/ })],
  ["config", operands(nth(3), { when: /\shttp-basic\./ })],
  // PowerShell
  ["[Cc]onvert[Tt]o-[Ss]ecure[Ss]tring", operands(nth(1), { when: /\s-AsPlain/i })],
];

const PROGRAM = pattern("g")`\b(?:${PROGRAMS.map(([names]) => `(${names})`).join("|")})(?:\.exe)?(?= )`;

/** Finds the secrets that well-known programs take as a short flag's value or as an operand. */
export function findArguments(text: string): Span[] {
  const spans: Span[][] = [];
  // No finder reads the same text twice, however often a command repeats the program's name.
  let readUntil: Map<Finder, number> | undefined;
  PROGRAM.lastIndex = 0;
  for (let match = PROGRAM.exec(text); match; match = PROGRAM.exec(text)) {
    readUntil ??= new Map();
    const [, ...finders] = PROGRAMS[match.findLastIndex((group) => group !== undefined) - 1] ?? [];
    for (const find of finders) {
      if (match.index < (readUntil.get(find) ?? 0) || isOperand(text, match.index)) continue;
      const found = find(text, PROGRAM.lastIndex);
      readUntil.set(find, found.end);
      spans.push(found.spans);
    }
  }
  return spans.flat();
}
