import { after, type Finder, flag, following, letter, nth, operands } from "./arguments.js";
import { NAME } from "./names.js";
import { isOperand } from "./operand.js";
import { pattern, redactSpans, type Span } from "./spans.js";

const USER = String.raw`[^\s:"']{0,100}:`;
const KEY = pattern("i")`${NAME}\\?["']?$`;
const VARIABLE = pattern("i")`^["']?\w{0,100}${NAME}["']?$`;
const PORTS = String.raw`\d+:\d`;

/** `-u user:password`. In quotes, the user goes with it. */
function userAndPassword(flags: string): Finder {
  return after(pattern("g")`\s(?:${flags})(?:(?=["']${USER}[^$])|${USER})`);
}

const setting = operands(following(KEY));
const loginPassword = letter(String.raw`p(?! +${PORTS}|[a-z-]+(?![^\s=]))=?`);
const assignments = after(/\s["']?[\w.][\w.-]{0,100}=(?!@)/g);

/** Where each program takes a secret that no name beside it marks. A subcommand can stand for its programs. */
const PROGRAMS: [names: string, ...finders: Finder[]][] = [
  // HTTP and transfers
  [
    "curl",
    userAndPassword("-[a-zA-Z]{0,5}[uU] {0,9}|--(?:proxy-)?user[ =]{1,9}"),
    after(/\s(?:-b|--cookie) +(?=["']?[\w.-]+=)/g),
    flag("--oauth2-bearer"),
  ],
  ["https?|xh", userAndPassword("(?:-a|--auth)[ =]{1,9}")],
  ["ab", userAndPassword("-[AP] {1,9}")],
  ["lftp", after(/\s-u +["']?[^\s,]{1,100},/g)],
  ["smb(?:client|cacls|get)|rpcclient", after(/\s(?:-U *|--user[ =])["']?[^\s%]{1,100}%/g)],
  ["sshpass", after(/^(?: +-[veV])* +-p *|\ssshpass +-p */g)],
  ["plink|pscp|psftp|putty", flag("-pw")],
  ["mosquitto_(?:pub|sub|rr)", flag("-P")],
  ["ipmitool", letter("P")],
  ["snmp(?:get|set|walk|bulkwalk)", flag("-[cAX]")],
  // Databases and directories
  ["(?:mysql|mariadb)-?admin", after(/\s-p(?=\S)/g), operands(following(/^password$/))],
  ["(?:mysql|mariadb)[a-z-]{0,12}", after(pattern("g")`\s-p(?!${PORTS})`)],
  [
    "(?:redis|valkey)-(?:cli|benchmark)",
    flag("-a"),
    setting,
    operands((words) => (/^auth$/i.test(words[0]?.text ?? "") ? words.slice(1, 3).slice(-1) : []), {
      valued: /^-[hpnuas]$/,
    }),
  ],
  ["sqlcmd|bcp|osql|zip|unzip", letter("P")],
  ["mongo(?:sh|dump|restore|import|export|stat)?|cqlsh|cypher-shell|rabbitmqadmin|twine", loginPassword],
  ["sqlplus|expdp|impdp|rman", after(/^(?: +-\w+)* +\w{1,40}\//g)],
  ["rabbitmqctl", operands(following(/^(?:add_user|change_password|authenticate_user)$/, 2))],
  ["ldappasswd", letter("[xZv]{0,4}[wsa]")],
  ["ldap(?:search|add|modify|delete|modrdn|compare|whoami)", letter("[xLZvc]{0,6}w")],
  ["slappasswd", letter("s")],
  // Accounts
  ["login", loginPassword],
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
  ["nmcli", operands(following(/^(?:password|[\w-]+\.psk)$/))],
  ["doctl", flag("-t")],
  ["(?:add-)?authtoken", operands(nth(1), { when: /^ +["']?\w{20}/ })],
  // Keys and archives
  ["7z[az]?|rar|unrar", after(/\s-h?p(?=[^\s-])/g)],
  ["ssh-keygen", flag("-[NP]")],
  ["keytool|jarsigner", flag("-(?:src|dest)?(?:store|key)pass|-new")],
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
  [
    "config(?:ure)?[ :]set|CONFIG SET",
    setting,
    operands(nth(2), { when: /\s--secret\b/, valued: /^(?:-s|--stack)$/ }),
  ],
  [
    "(?:git|composer|bundle|poetry) config",
    operands((words) => following(KEY)(words.slice(0, 3))),
    operands(nth(2), { when: /\s(?:(?:github|gitlab)-(?:oauth|token)|pypi-token|bearer)\./ }),
    operands(nth(3), { when: /\shttp-basic\./ }),
  ],
  ["(?:p?npm|yarn|env|dotenvx?|variable) set", setting, flag("-b|--body", pattern("i")`${NAME} `)],
  ["setx|setenv|set(?= -[gU]?x)", operands(following(VARIABLE))],
  ["ENV", operands((words) => (words.length === 2 ? following(VARIABLE)(words) : []))],
  // PowerShell
  ["[Cc]onvert[Tt]o-[Ss]ecure[Ss]tring", operands(nth(1), { when: /\s-AsPlain/i })],
  ["Set-Item", setting],
];

const PROGRAM = pattern(
  "g",
)`(?:\b|\\n)(?:${PROGRAMS.map(([names]) => `(${names})`).join("|")})(?:\.exe)?(?= )`;

export function namesProgram(text: string): boolean {
  return text.includes(" ") && text.search(PROGRAM) >= 0;
}

/** Redacts the secrets that well-known programs take as a short flag's value or as an operand. */
export function redactArguments(text: string): string {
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
  return redactSpans(text, spans.flat());
}
