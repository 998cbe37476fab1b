// What is known of common programs. It only ever stops a rule from being learned, or widens its scope.
const anyOf = (words: string): RegExp => new RegExp(`^(${words.trim().split(/\s+/).join("|")})$`);

/** These take what follows as data: they have no subcommands, and run no other command. */
export const TAKES_OPERANDS =
  anyOf(`ls cat head tail less more wc rg e?grep ag find fd sed awk jq yq sort uniq cut tr tee diff
  echo printf which whereis type command man help whatis file stat test touch mkdir rmdir rm mv cp ln chmod chown cd pwd
  tree du df tar zip unzip curl wget kill pkill pgrep open code vim? nano true false : realpath readlink shellcheck`);

/** These have no subcommands either, but may run another command. */
export const RUNS_FILES = anyOf(
  "python[\\d.]* node ruby perl php (ba|z)?sh pytest tsc eslint mypy jest mocha prettier black",
);

export const SUBCOMMAND = /^[a-z][\w:-]*$/;

/** A subcommand that changes or inspects the setup. Following a failure, it is a remedy, not another spelling. */
export const REMEDY = anyOf(
  "install i add uninstall remove rm update upgrade init info show search why which help list view get",
);

/** Programs that stand in for each other. */
export const FAMILIES = [
  "npm pnpm yarn bun",
  "npx pnpx bunx",
  "docker podman",
  "mvn ./mvnw",
  "gradle ./gradlew",
].map(anyOf);

/** They set the scene for a command, or trim its output. */
export const SCENERY = anyOf(
  "cd pushd popd export set true : echo Set-Location Push-Location Pop-Location Write-Host Write-Output",
);
export const FILTER = anyOf(
  "tail head cat tee less wc sort uniq cut Select-Object Sort-Object Tee-Object Out-String Out-Null",
);

const RISKY_PROGRAM = anyOf("sudo doas su pkexec rm dd shred kill yes");
const RISKY_FLAG =
  /^-(-?(force|no-(verify|.*check|gpg-sign|sandbox|audit|frozen|strict)|hard|yes|insecure|unsafe|skip|ignore|allow|break-|legacy-peer|danger|privileged|admin|fix|write|delete|overwrite|update|exit-zero|pass-?with|help|version|abort|quit|mirror|prune|discard|theirs|ours).*|[a-zA-Z]{0,3}f[a-zA-Z]{0,2}|[BCDykuwhV])$/i;
const PROTECTIVE_FLAG =
  /^--?(dry-?run|.*check|verify|frozen|locked|immutable|strict|(d|w|deny-?|max-)warnings|race$|validate|atomic|werror|error|exit-code|fail|ff-only|force-with-lease|no-?(emit|clobber)|interactive|simulate|require|audit|cov|sign|gpg-sign|ignore-scripts|bail)/i;
/** By program, the one-letter flags for a dry run, a prompt or a verification. */
const PROTECTIVE_LETTERS: [program: RegExp, letters: RegExp][] = [
  [/^(git|rsync|make|(ba|z)?sh)$/, /[nS]/],
  [/^(rm|mv|cp)$/, /[iIn]/],
  [/^curl$/, /f/],
];

export function lowersSafety(program: string, removed: string[], added: string[]): boolean {
  const letters = PROTECTIVE_LETTERS.find(([name]) => name.test(program))?.[1];
  return (
    added.some((word) => RISKY_PROGRAM.test(word) || RISKY_FLAG.test(word)) ||
    removed.some((word) => PROTECTIVE_FLAG.test(word) || (/^-\w{1,4}$/.test(word) && letters?.test(word)))
  );
}
