import { hash } from "node:crypto";

/** Each names all of its keys in KEYS, as a Cluster and Redis's imitators demand. */
export interface Script {
  text: string;
  digest: string;
}

const script = (text: string): Script => ({ text, digest: hash("sha1", text) });

/**
 * A lane is five keys, in the order of `Keys.lane`, and `at` is the index of its first. That one holds
 * the sizes of the other four, so a key that was evicted, deleted or overwritten shows at once. Such a lane
 * is deleted whole, and the engine builds another.
 */
const LANES = `
local function sizes(at)
  local found = {}
  for index, command in ipairs({"HLEN", "SCARD", "SCARD", "ZCARD"}) do
    found[index] = tonumber(redis.pcall(command, KEYS[at + index])) or -1
  end
  return table.concat(found, " ")
end
local function head(at)
  local ok, value = pcall(cjson.decode, redis.pcall("GET", KEYS[at]))
  return ok and type(value) == "table" and value.stamp and value or nil
end
local function delete(at) redis.call("UNLINK", unpack(KEYS, at, at + 4)) end
local function whole(at)
  local value = head(at)
  if value and value.sizes ~= sizes(at) then delete(at) return nil end
  return value
end
local function now()
  local time = redis.call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
local function starts(value, prefix) return value and value.stamp:sub(1, #prefix) == prefix end
`;

/** Even, so that a field stays with its value, and well inside Lua's limit on unpacked arguments. */
export const ARGUMENTS_PER_COMMAND = 4000;

/** KEYS: any key of the node whose clock is wanted. */
export const NOW = script(`${LANES}
return now()`);

/** KEYS: any number of lanes. Answers 0 if one is not whole. */
export const KEEP = script(`${LANES}
for at = 1, #KEYS, 5 do
  local value = whole(at)
  if not value then return 0 end
  value.usedAt = now()
  redis.call("SET", KEYS[at], cjson.encode(value))
end
return 1`);

/** KEYS: the lane. ARGV: the start of its stamp, then the pages. */
export const LOAD = script(`${LANES}
if not starts(whole(1), ARGV[1]) then return false end
local pages = {}
for from = 2, #ARGV, ${ARGUMENTS_PER_COMMAND} do
  local to = math.min(#ARGV, from + ${ARGUMENTS_PER_COMMAND - 1})
  for _, page in ipairs(redis.call("HMGET", KEYS[2], unpack(ARGV, from, to))) do pages[#pages + 1] = page end
end
return pages`);

/** KEYS: the lane. ARGV: the start of its stamp. */
export const DROP = script(`${LANES}
if starts(head(1), ARGV[1]) then delete(1) end`);

/**
 * KEYS: the lane, any others of its projection and partition, then views or their copies. ARGV: the expected stamp, the new
 * one, the checkpoint, the `Program` as JSON, then the arguments of its commands.
 *
 * Redis cannot roll a script back, so nothing may fail after the first write. The sizes have shown each
 * key's type by then, and a Redis that is out of memory refuses that first write and no later one. Should
 * a command fail all the same, as under an ACL, the lane is left without a stamp, which counts as lost.
 */
export const COMMIT = script(`${LANES}
local before = whole(1)
if (before and before.stamp or "") ~= ARGV[1] then return 0 end
local program = cjson.decode(ARGV[4])
redis.call("SET", KEYS[1], "")
if program.begins then delete(1) end
for at = 6, 5 * program.lanes, 5 do
  local other = head(at)
  if not other then delete(at)
  elseif program.claims and other.live then
    other.live, other.stamp = false, other.stamp .. "!"
    redis.call("SET", KEYS[at], cjson.encode(other))
  end
end
local from = 5
for _, command in ipairs(program.commands) do
  redis.call(command[1], KEYS[command[2]], unpack(ARGV, from, from + command[3] - 1))
  from = from + command[3]
end
local live = program.claims or (not program.begins and before.live)
redis.call("SET", KEYS[1], cjson.encode({stamp = ARGV[2], checkpoint = ARGV[3], live = live, sizes = sizes(1), usedAt = now()}))
return 1`);

/**
 * KEYS: the copies. ARGV: each view that was written, and the digest of its copy. Answers those whose copy is
 * another by now, with that copy, and forgets those that have been deleted or have expired.
 */
export const CONFIRM = script(`${LANES}
local newer = {}
for at = 1, #ARGV, 2 do
  local copy = redis.call("HGET", KEYS[1], ARGV[at]) or ""
  local expiry = tonumber(copy:match("^[1-9]%d*") or math.huge)
  if redis.sha1hex(copy) ~= ARGV[at + 1] then
    table.insert(newer, ARGV[at])
    table.insert(newer, copy)
  elseif copy == "" or expiry < now() then redis.call("HDEL", KEYS[1], ARGV[at]) end
end
return newer`);

export interface Program {
  begins: boolean;
  claims: boolean;
  /** How many lanes the keys begin with. */
  lanes: number;
  /** `key` counts from 1. */
  commands: [name: string, key: number, argumentCount: number][];
}

/** What a lane's first key holds. The checkpoint is text, so that Lua passes it on unchanged. */
export interface Head {
  stamp: string;
  checkpoint: string;
  live: boolean;
  usedAt: number;
}
