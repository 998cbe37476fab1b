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
  "/usr/bin/mysql -p§; ls x && ./login -p §; cargo run login -p §",
  "find . -name a.sql -exec mysql -p§ db +",
  "could not find mysql -p§",
  "ls\nmysql -p§",
  "pytest --setup 'mysql -p§'",
  "sshpass -p '§' ssh -p 2222 host",
  "docker login -u bob -p § && docker run -p 80:80 x",
  "redis-cli -h cache -a § ping",
  "echo § | docker login --password-stdin",
  "aws configure set aws_secret_access_key §",
  "//registry.example.com/:_authToken=§",
  "gh secret set DEPLOY --body '§'",
  "openssl rsa -passin pass:§",
  `psql -c "ALTER USER bob WITH PASSWORD '§'"`,
  // Any scheme, and any name with a secret's word in it
  ...["Api-Key", "Key", "OAuth", "SSWS", "Splunk"].map((scheme) => `curl -H "Authorization: ${scheme} §" x`),
  `curl -H 'Authorization: Digest §'; curl -H "X-Auth-Key: §" -H api-key:§ x`,
  "API_KEY_PROD=§ GITHUB_TOKEN_2=§ SSHPASS=§ DBPASS=§ GH_PAT=§ TF_VAR_db_pw=§ STRIPE_KEY=§ make",
  `psql -c "create role app with login password '§'"`,
  `{"auths":{"example.com":{"auth":"§"}},"x-api-key":["§"]}`,
  "helm install db --set auth.rootPassword=§,auth.database=shop; java -DkeyStorePassword=§ -jar a.jar",
  "AccountName=a;AccountKey=§;EndpointSuffix=example.com",
  `: \${DB_PASSWORD:=§}; curl 'https://example.com/cb?code=§&state=1'`,
  `const apiKey: string = "§"; let password = String::from("§"); $db['pass'] = '§'`,
  `const key = process.env.API_KEY || "§"; builder.password("§"); define('DB_PASSWORD', '§')`,
  `variable "db_password" { default = "§" }`,
  "requirepass §\npassword    §\n| admin_password | § |",
  "CREATE USER a IDENTIFIED BY §; SET PASSWORD FOR 'a'@'%' = '§';",
  // Prose
  "Error: invalid token §",
  "Incorrect API key provided: §. Check your settings",
  "A temporary password is generated for root@localhost: §",
  "'§' is not a valid API key",
  // Beside a user
  "curl -u §: x; git clone https://§@example.com/a.git; dial root:§@tcp(db:3306)/shop",
  "snowsql -a shop -u bob -P §; xfreerdp /u:bob /p:§ /v:host; unheard-of -p §",
  `get(url, auth=("bob", "§")); connect("db", "bob", "§", "shop")`,
  "echo -n bob:§ | base64; echo db:5432:shop:bob:§ >> logins; echo § > .vault-token",
  // Encodings
  JSON.stringify({ body: JSON.stringify({ config: JSON.stringify({ password: "§", user: "bob" }) }) }),
  "password: \x1b[32m§\x1b[0m \x1b[1mTOKEN\x1b[0m=\x1b[33m§\x1b[0m",
  String.raw`"token: \u001b[32m§\u001b[0m"`,
  "state=%7B%22password%22%3A%22§%22%7D {&quot;secret&quot;:&quot;§&quot;}",
  "Command '['mysql', '-u', 'root', '-p§']' returned non-zero exit status 1",
  // Flags and operands
  "htpasswd -b file bob § && htpasswd -nbB -C 10 bob '§' > out",
  `ssh a "htpasswd -bc f u §" && ssh b "htpasswd -b f u §" && echo "all done"`,
  String.raw`{"command":"htpasswd -b f u \"§\"\nls -l"}`,
  "/usr/bin/ldapsearch -x -D cn=admin -w § -b dc=x; ldapadd -xw§ -f a.ldif",
  "ldappasswd -w § \\\n  -s § uid=bob",
  "smbclient //host/share -U bob%§; lftp -u bob,§ host; http -a bob:§ example.com",
  "sqlplus scott/§; sqlcmd -U sa -P§; cqlsh -u bob -p §; plink.exe -pw § host",
  "mysqladmin -u root -p§ password §",
  "redis-cli -h cache AUTH bob §; redis-cli config set requirepass §; redis-server --requirepass §",
  "rabbitmqctl add_user bob §; mosquitto_pub -u bob -P § -p 1883",
  "7z x -p§ a.7z; ssh-keygen -t ed25519 -N '§' -f id; keytool -list -storepass §",
  "openssl enc -aes-256-cbc -k § -in a; openssl passwd -6 -salt abcd §",
  "security unlock-keychain -p § ci.keychain; security add-generic-password -a bob -w §",
  "net user bob § /add; cmdkey /add:host /user:bob /pass:§",
  "vault login §; vault kv put secret/app db=§",
  "kubectl create secret generic db --from-literal=url=§ --from-literal 'dsn=§'",
  "aws ssm put-parameter --name /a/b --value § --type SecureString",
  "az keyvault secret set --name db --value §; fly secrets set DSN=§",
  "Command failed: htpasswd -b f u § exited with code 1",
  "docker login -u bob -p§; mongosh -u bob -p=§",
  // Standard input
  "echo § | sudo -u bob -S ls",
  "gh auth login --with-token <<< §",
  `bash -c 'docker login -u bob --password-stdin <<<"§" && ls'`,
  "gh auth login --with-token < <(echo §)",
  "gh auth login --with-token <<'EOF'\n§\nEOF\ngh auth status",
  "cat <<EOF | sudo chpasswd\n§\nEOF",
  "gh secret set DEPLOY <<EOF\n§",
  String.raw`printf '%s\n' "§" | wrangler secret put DSN`,
  "echo -n § | base64 -d | \\\n  helm registry login r --password-stdin",
  "echo '§' | sudo -kS ls; echo § | passwd --stdin bob; echo § | gpg --passphrase-fd 0 -d a",
  String.raw`{"a":"cat <<A > notes\nhello\nA\nchpasswd <<B\n§\nB\nls","b":"kinit <<C\n§"}`,
  "cat <<EOF | tr -d '\\n' | gh secret set DSN\n§\nEOF",
  String.raw`"cd a\necho § | sudo -S ls"`,
  // Keys and values
  "npm config set --global //registry.example.com/:_authToken §",
  "git config --global github.token §; pulumi config set dsn § --secret",
  "dotnet user-secrets set Db:Connection '§'; composer config http-basic.example.com bob §",
  "set -gx API_TOKEN §; setx API_TOKEN §\nENV DB_PASSWORD §",
  `[{"name":"DB_PASSWORD","value":"§"},{"name":"HOST","value":"db"},{"value":"§","key":"apiKey"}]`,
  String.raw`"{\"Name\": \"API_TOKEN\",\n \"Value\": \"§\"}"`,
  "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: HOST\n    value: db",
  "password: |\n  §\nhost: db",
  "ParameterKey=DbPassword,ParameterValue=§ ParameterKey=Size,ParameterValue=large",
  `<server><password>§</password><add key="ApiKey" value="§"/><entry key="db.password">§</entry></server>`,
  "<name>fs.secret.key</name>\n<key>Password</key>\n<string>§</string><secret><![CDATA[§]]></secret>",
  `["tool", "--password", "§", "--verbose"]`,
  "machine example.com\n  login bob\n  password §",
  `{"name":"DB_PASSWORD","type":"PLAINTEXT","value":"§"}`,
  // PowerShell
  `$password = ConvertTo-SecureString "§" -AsPlainText -Force`,
  "$p = '§' | ConvertTo-SecureString -AsPlainText; ConvertTo-SecureString -AsPlainText -String §",
  `"§" | docker login --password-stdin`,
  `$env:API_TOKEN = "§"; [Environment]::SetEnvironmentVariable("API_TOKEN", "§", "User")`,
  `Set-Item -Path Env:API_TOKEN -Value '§'; [Net.NetworkCredential]::new("bob", "§")`,
];

it.for(["$ecret2024x", "$Tr0ngPw9", "xK9mQ2vL(p7Rt", "xK9mQ2vL{p7Rt", "~xK9mQ2vLp7Rt"])(
  "takes the password %s for no variable, path or code",
  (password) => expect(scrub(`PGPASSWORD=${password} psql`)).toBe("PGPASSWORD=[redacted] psql"),
);

const harmless = [
  "TOKEN=$oauth2Token x; password = sha256(x1)",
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
  "find /var/lib/mysql -print; sudo find . -name mysql -prune",
  "cargo test login -p auth-core && go test ./store/mysql -parallel 4",
  "pytest tests/login -p no:cacheprovider; python -m pytest -q tests/login -p xdist",
  "gh auth login --with-token < file; psql --no-password shop",
  "git clone ssh://git@example.com:22/a/b.git; npm i https://example.com:443/@scope/pkg",
  "git switch task-sk-learn-upgrade-to-the-next-version",
  `grep -r "${begin}" .`,
  "htpasswd -c file bob; htpasswd -b file bob $PW; ldapsearch -W -b dc=x; grep -w word file",
  `ssh-keygen -N "" -f id; security find-generic-password -w -s name; unzip -p a.zip; net user bob /delete`,
  `gh auth login --with-token <<< "$TOKEN"; jq . <<< hello; echo hello | grep passwd`,
  "cat <<EOF > notes\nhello\nEOF\ncat file | docker login --password-stdin",
  "git config user.name bob; npm config set registry https://example.com; git config --get github.token",
  "env:\n  - name: DB_PASSWORD\n    valueFrom:\n      secretKeyRef:\n        name: db-secret\n        key: password",
  `[{"value":"db","name":"HOST"},{"name":"TOKEN","value":"$TOKEN"}]`,
  `usage: login <token> [<password>]; <password>\${env.PW}</password>`,
  `git commit -m "htpasswd -b is now supported in the docs"`,
  "use net user to list accounts; the openssl passwd command is missing; vault login -path=ldap",
  "Run git config credential.helper store to keep the token around",
  "llm --max-tokens 100; TOKEN_LIMIT=4096 AUTH_MODE=oidc SSH_AUTH_SOCK=/tmp/a GIT_ASKPASS=echo run",
  "PASS src/x.test.ts\n--- PASS: TestToken2 (0.00s)\npass: 12, fail: 0",
  `git log --author=bob; sort --key=2,2 a; git commit -m "fix(auth): refresh the token before expiry"`,
  "src/auth/token.ts:12:5 - error TS2345: Property 'password' does not exist on type 'User'.",
  "def login(password: str, token: Optional[str] = None): Client(api_key=api_key, token=self.token)",
  `pub fn verify(token: &str, secret: Secret<String>); fetch(url, { credentials: "include" })`,
  `FATAL: password authentication failed for user "postgres" (using password: YES)`,
  "TokenExpiredError: jwt expired\nGITHUB_TOKEN is not set\nAuthorization: header is missing",
  "npm run test:auth:e2e; gh auth status; kubectl get secret shop-tls -n prod; grep -r token packages/app2",
  "curl -w '%{http_code}' x; objdump -p target/aarch64-linux/debug/app",
  "psql -U postgres -p 5432; journalctl -u nginx -p err; git push -u origin HEAD:main",
  "npm i a@npm:b@1.2.3; docker pull nginx:1.25@sha256:abc; curl http://localhost:3000/users/@me",
  "claude --session-id 00469c46-de32-4725-8d9b-fa77ec2f0a1a; usage: tool [--token TOKEN]",
  `cat /tmp/${random(24)}/a dist/index-${random(24)}.js; threadId=${random(24)} sha512-${random(86)}==`,
  "d41d8cd98f00b204e9800998ecf8427e  empty.txt; class AbstractHttp2ConnectionHandlerBuilder",
  "$password = Read-Host -AsSecureString; set -x; ENV token is missing",
];

describe("scrub", () => {
  it.each(tokens.map((token) => [token.slice(0, 7), token]))("removes a token that starts %s", (_, token) => {
    expect(scrub(token)).toBe("[redacted]");
    expect(scrub(`rejected "${token}", twice\\n${token}`)).toBe('rejected "[redacted]", twice\\n[redacted]');
  });

  it.each(contexts)("removes only the secret from %s", (context) => {
    for (const secret of [random(14), "hunter2", "Summer2024!"])
      expect(scrub(context.replaceAll("§", secret))).toBe(context.replaceAll("§", "[redacted]"));
  });

  it.each([
    ["htpasswd -b f bob swordfish", "htpasswd -b f bob [redacted]"],
    ["ldapsearch -w pa{55}w0rd -x", "ldapsearch -w [redacted] -x"],
    [`{"name":"MAPS_KEY","value":"${random(24)}"}`, `{"name":"MAPS_KEY","value":"[redacted]"}`],
    ["password: swordfish", "password: [redacted]"],
    ["tool --password swordfish run", "tool --password [redacted] run"],
    [`PASSWORD="two words; \\"more\\"" run`, `PASSWORD="[redacted]" run`],
    [`curl -u 'bob:two words' x`, `curl -u '[redacted]' x`],
    [`postgres://bob:${"p@ss"}@db/x`, "postgres://bob:[redacted]@db/x"],
    ["postgres://app:ab/hunter2@db", "postgres://app:[redacted]@db"],
    ["postgres://app:12/a@b/c@db/x", "postgres://app:[redacted]@db/x"],
    ["git+https://bob:hunter2@example.com/a.git@v1", "git+https://bob:[redacted]@example.com/a.git@v1"],
    ["password: Tr0ub4dor&3", "password: [redacted]"],
    [`Authorization: Digest username="bob", response="6629"`, "Authorization: Digest [redacted]"],
    [`deploy ${random(24)} Summer2024! now`, "deploy [redacted] [redacted] now"],
    [`curl https://example.com/v2/${random(32)}/block`, "curl https://example.com/v2/[redacted]/block"],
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
    "still finds the secret after a long run of %j",
    (unit) => {
      const text = `PRIVATE KEY ${unit.repeat(2 ** 17 / unit.length)}\n;${tokens[0]}`;
      expect(scrub(text).slice(-11)).toBe(";[redacted]");
    },
  );

  it.each([
    "htpasswd -b ",
    'htpasswd "',
    "config set token ",
    "echo ",
    "echo a|",
    "su <<<",
    "chpasswd <<A\nA\n",
    "<token>",
    "token: |\n ",
    '{"value":"',
    "name:",
    "SG.",
    "vcp_",
    "-u a ",
    "/home/",
    "%22",
    "token is ",
    "pw",
    "://a:b@",
  ])("still finds the secret after a long run of %j", (unit) => {
    const text = `key </ value: ${unit.repeat(2 ** 16 / unit.length)}\n;echo ${random(14)} | kinit`;
    expect(scrub(text).slice(-24)).toBe(";echo [redacted] | kinit");
  });
});
