// A server does not know its senders' homes, so a home is known by where systems put it.
import { COLOUR } from "./encodings.js";
import { matchAt, pattern } from "./spans.js";

const SLASH = String.raw`(?:\\{0,4}/|\\{1,8}|%2[Ff]|%5[Cc])`;
const DRIVE = "[A-Za-z](?::|%3[Aa])";
const LETTER = String.raw`[\w\u00c0-\u1fff\u3040-\ud7ff]`;
/** A path does not start after a folder, a host, a variable or a glob. */
const USUAL_START = /(?<![\w.~/\\*})\]<@%-])/y;
/** But it may follow a flag such as `-I`, a redirection, `file://` or an escape. */
const OTHER_START = pattern(
  "y",
)`(?<=(?:^|[\s=])(?:-[A-Za-z]|@)|[\s\d]<(?!/root>)|:-|:/{2,3}|/@fs|\.{3}|\\[nrt]|%(?:2[027]|3[AD]|2F%2F)|${COLOUR})|/mnt/`;
const PARENTS = [
  `(?:${SLASH}?${DRIVE}|/(?:mnt/|cygdrive/|host_mnt/)?[A-Za-z](?=/U)|/mnt/[a-z])${SLASH}(?:[Uu]sers|USERS)`,
  `(?:/System/Volumes/Data)?${SLASH}Users`,
  String.raw`(?:/var|/usr|/export|[\\/]{2,4}wsl[$.\w]{1,10}${SLASH}[\w.-]{1,40})?${SLASH}home`,
].join("|");
/** Folders that belong to nobody, and a web page under the route `/home`. */
const NO_USER = String.raw`(?:Shared|Public|linuxbrew)\b|[\w-]{1,40}\.(?:[jt]sx?|html?|php|css|vue|json|md)\b`;
/** On Windows a name may hold spaces. */
const USER = String.raw`(?!${NO_USER})${LETTER}(?:[.@~-]?${LETTER}){0,63}(?:(?:(?:\\? |%20)[A-Z]${LETTER}{0,30}){1,2}(?=[\\/"']))?`;
const NAME_END = String.raw`(?![\w-]|\.\w)`;
const HOME = pattern("g")`(?:${PARENTS})${SLASH}${USER}|(?:/var)?/root${NAME_END}`;
/** Harnesses name a project's folder after its path, with a dash for each slash: `-Users-jo-shop`. */
const DASHED_HOME =
  /(?:(?<![\w-])(?:[A-Za-z]-|-mnt-[a-z]|-)?-Users|(?<=[\\/])--?home|(?<=projects[\\/])(?:Users|home)(?=-\w+-))-\w+/g;
const HINT = /home|users|root/i;

/** This process's home, wherever it is. One like `/` or `/app` names nobody, and starts other machines' paths too. */
const OWN_FOLDERS = (process.env.HOME || process.env.USERPROFILE || "").split(/[\\/]/).filter(Boolean);
const OWN_HINT = OWN_FOLDERS.length > 1 ? OWN_FOLDERS.at(-1)?.match(/[A-Za-z\d]*$/)?.[0] : undefined;
let ownHome: RegExp | undefined;

function ownHomePattern(): RegExp {
  const path = OWN_FOLDERS.map((name) => name.replace(/[$()*+.?[\]^{|}]/g, "\\$&")).join(SLASH);
  const dashed = OWN_FOLDERS.join("-").replace(/[^A-Za-z\d]/g, "-");
  const [slash, dash] = OWN_FOLDERS[0]?.endsWith(":") ? [`${SLASH}?`, ""] : [SLASH, "-"];
  return pattern("g")`${slash}${path}${NAME_END}|(?<![\w-])${dash}${dashed}(?![A-Za-z\d])`;
}

/** Replaces the matches of `home` that start a path. One pattern for both would take milliseconds to compile. */
function replacePaths(text: string, home: RegExp): string {
  let result = "";
  let copied = 0;
  for (let found = matchAt(home, text, 0); found; ) {
    const { index, 0: path } = found;
    const isStart =
      path.startsWith("-") || matchAt(USUAL_START, text, index) || matchAt(OTHER_START, text, index);
    if (isStart) {
      result += `${text.slice(copied, index)}~`;
      copied = index + path.length;
    }
    found = matchAt(home, text, Math.max(copied, index + 1));
  }
  return result + text.slice(copied);
}

/** Replaces each home folder with `~`. */
export function withoutHomes(text: string): string {
  let rest = text;
  if (OWN_HINT !== undefined && text.includes(OWN_HINT)) {
    ownHome ??= ownHomePattern();
    rest = replacePaths(text, ownHome);
  }
  return HINT.test(rest) ? replacePaths(rest, HOME).replace(DASHED_HOME, "~") : rest;
}
