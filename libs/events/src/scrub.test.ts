import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scrub } from "./scrub.js";

const random = (length: number) => "aB3dE5fG7h".repeat(10).slice(0, length);
const dashes = "-".repeat(5);
const begin = `${dashes}BEGIN RSA PRIVATE ${`KEY${dashes}`}`;
const end = `${dashes}END RSA PRIVATE ${`KEY${dashes}`}`;

const tokens = [
  ["ghp", "_", random(36)],
  ["github", "_pat_", random(22), "_", random(59)],
  ["glpat", "-", random(20)],
  ["xoxb", "-1234567890-", random(24)],
  ["sk", "-", random(48)],
  ["sk", "-proj-", random(40), "_", random(20)],
  ["sk", "-ant-api03-", random(80)],
  ["gsk", "_", random(52)],
  ["AI", "za", random(35)],
  ["AK", "IA", random(16).toUpperCase()],
  ["sk", "_live_", random(24)],
  ["npm", "_", random(36)],
  ["pypi", "-AgEI", random(60)],
  ["hf", "_", random(34)],
  ["ey", "J", random(20), ".ey", "J", random(30), ".", random(43)],
].map((parts) => parts.join(""));

/** Each `§` stands for a secret. */
const contexts = [
  `curl -H "Authorization: Bearer §" https://example.com`,
  `curl -H 'authorization: token §' -H 'x-api-key:§' -H "X-Api-Key: §"`,
  `{"Authorization":"Basic §","password": "§","apiKey":"§","user":"bob"}`,
  String.raw`curl -d "{\"client_secret\":\"§\"}"`,
  "Authorization: §",
  "401 for Bearer §.",
  "git clone https://bob:§@example.com/a/b.git",
  "redis://:§@cache:6379/0",
  "curl 'https://example.com/?a=1&access_token=§&sig=§&b=2'",
  "FOO_TOKEN=§ DB_PASS='§' PGPASSWORD=\"§\" make; ls",
  "export AWS_SECRET_ACCESS_KEY=§&&ls",
  `sh -c "API_KEY=§" && echo "done"`,
  "db:\n  password: §\n  host: x",
  "{ token: §, retries: 3 }",
  `password = "§"`,
  `password="§`,
  "Server=db;Pwd=§;Database=x",
  "tool --password § --token=§ --api-key '§' --verbose",
  `curl -sS -u bob:§ x && curl --user bob:"§" y && curl -u $USER:§ z`,
  "mysql -u root -p§ db && mkdir -p out",
  "mysqldump -p'§' db",
  "sshpass -p '§' ssh -p 2222 host",
  "docker login -u bob -p § && docker run -p 80:80 x",
  "redis-cli -h cache -a § ping",
  "echo § | docker login --password-stdin",
  "aws configure set aws_secret_access_key §",
  "//registry.example.com/:_authToken=§",
  "gh secret set DEPLOY --body '§'",
  "openssl rsa -passin pass:§",
  `psql -c "ALTER USER bob WITH PASSWORD '§'"`,
];

const harmless = [
  "git show a79400b8b9a5000ee8e2a956d2f2f614e8ccfaee",
  "00469c46-de32-4725-8d9b-fa77ec2f0a1a",
  "r41:token:skipped",
  "cat src/auth/token.ts /run/secrets/password",
  `TOKEN=$GH_TOKEN PASSWORD="\${PW}" API_KEY=$(cat key) curl -H "Authorization: Bearer $TOKEN" -u "$U:$P"`,
  `token: \${{ secrets.GITHUB_TOKEN }}`,
  "max_tokens=100 input_tokens: 123456",
  "SyntaxError: Unexpected token '<', unexpected token: \"foo\"",
  "invalid token: expired",
  "password: command not found",
  "The bearer of this token has Basic authentication and a secret plan.",
  "const token = await getToken(); password: string; apiKey: process.env.API_KEY",
  `grep "TOKEN=" .env | cut -d "=" -f2`,
  "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key.json PWD=/tmp",
  "docker run -u 1000:1000 --name mysql -p3306:3306 mysql",
  "mysql -u root -p database",
  "gh auth login --with-token < file; psql --no-password shop",
  "git clone ssh://git@example.com:22/a/b.git; npm i https://example.com:443/@scope/pkg",
  "git switch task-sk-learn-upgrade-to-the-next-version",
  `grep -r "${begin}" .`,
];

describe("scrub", () => {
  it.each(tokens.map((token) => [token.slice(0, 7), token]))("removes a token that starts %s", (_, token) => {
    expect(scrub(token)).toBe("[redacted]");
    expect(scrub(`rejected "${token}", twice\\n${token}`)).toBe('rejected "[redacted]", twice\\n[redacted]');
  });

  it.each(contexts)("removes only the secret from %s", (context) => {
    expect(scrub(context.replaceAll("§", random(14)))).toBe(context.replaceAll("§", "[redacted]"));
  });

  it.each([
    ["password: swordfish", "password: [redacted]"],
    ["tool --password swordfish run", "tool --password [redacted] run"],
    [`PASSWORD="two words; \\"more\\"" run`, `PASSWORD="[redacted]" run`],
    [`curl -u 'bob:two words' x`, `curl -u '[redacted]' x`],
    [`postgres://bob:${"p@ss"}@db/x`, "postgres://bob:[redacted]@db/x"],
    [`https://${random(40)}@example.com`, "https://[redacted]@example.com"],
    [`-H "Cookie: sid=abc; theme=dark" x`, `-H "Cookie: [redacted]" x`],
    [`STRIPE_KEY=${random(24)} CACHE_KEY=linux`, "STRIPE_KEY=[redacted] CACHE_KEY=linux"],
    [
      `https://hooks.slack.com/${"services"}/T0/B0/${random(24)}`,
      "https://hooks.slack.com/services/[redacted]",
    ],
  ])("turns %s into %s", (text, scrubbed) => {
    expect(scrub(text)).toBe(scrubbed);
  });

  it("removes a private key, whole, escaped or cut off at either end", () => {
    const body = `${random(64)}\n${random(64)}`;
    expect(scrub(`echo '${begin}\n${body}\nAb==\n${end}' > id`)).toBe("echo '[redacted]' > id");
    expect(scrub(JSON.stringify([`${begin}\n${body}\n${end}`]))).toBe('["[redacted]"]');
    expect(scrub(`bad key ${begin}\n${body}\nMIIE`)).toBe("bad key [redacted]");
    expect(scrub(`${body}\nAb==\n${end} is bad`)).toBe("[redacted] is bad");
  });

  it.each(harmless)("leaves alone %s", (text) => {
    expect(scrub(text)).toBe(text);
  });

  it("changes nothing the second time", () => {
    const words = [...contexts, ...harmless].flatMap((text) => text.replaceAll("§", "s3cr3t").split(/\b/));
    const piece = fc.oneof(fc.constantFrom(...words), fc.constantFrom(...tokens, ...contexts, begin, end));
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
        const once = scrub(pieces.join(""));
        expect(scrub(once)).toBe(once);
      }),
      { seed: 2, numRuns: 3000 },
    );
  });

  it.each(["token=", "token=$", 'token="', "eyJ-", "://a:", "curl -u ", "--token ", `${begin} `, "A", " "])(
    "still finds the secret after a megabyte of %j",
    (unit) => {
      const text = `PRIVATE KEY ${unit.repeat(2 ** 20 / unit.length)}\n;${tokens[0]}`;
      expect(scrub(text).slice(-11)).toBe(";[redacted]");
    },
  );
});
