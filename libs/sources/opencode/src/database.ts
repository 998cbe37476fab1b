import { fieldsIn, type Query, type StoredSession } from "@afterloop/importers";

/** No read stays open while these are published, so none holds up OpenCode's checkpoints. */
const PARTS_PER_READ = 50;

const SESSIONS = `
  SELECT session.id, directory, count(*), max(part.time_updated), sum(octet_length(part.data))
  FROM session JOIN part ON part.session_id = session.id
  GROUP BY session.id ORDER BY session.time_created, session.id`;

const PARTS = `
  SELECT part.rowid, octet_length(part.data), message.data, part.data
  FROM part LEFT JOIN message ON message.id = part.message_id
  WHERE part.session_id = ? AND part.rowid > ? ORDER BY part.rowid LIMIT ${PARTS_PER_READ}`;

/** Each session of opencode.db, as exports of one part each. The file's other tables are never read. */
export function sessionsIn(query: Query): StoredSession[] {
  return query(SESSIONS).map(([id, directory, parts, updated, size]) => ({
    id: String(id),
    size: Number(size),
    version: `${parts}:${updated}:${size}`,
    *read(onRead) {
      for (let rows = query(PARTS, String(id), 0); rows.length > 0; ) {
        onRead(rows.reduce((sum, [, bytes]) => sum + Number(bytes), 0));
        yield rows.map(([position, , message, part]) => {
          const [line, fields] = [Number(position), fieldsIn(part)];
          if (!("type" in fields))
            return { line, problem: "the row of the table part is no JSON with a type" };
          const messages = [{ info: fieldsIn(message), parts: [fields] }];
          return { line, value: { info: { id, directory }, messages } };
        });
        rows = query(PARTS, String(id), Number(rows.at(-1)?.[0]));
      }
    },
  }));
}
