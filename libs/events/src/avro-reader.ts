import avro from "avsc";

const MAX_ARRAY_LENGTH = 10_000;

/** The part of avsc's byte cursor that an array needs. */
interface Tap {
  readLong(): number;
  skipLong(): void;
}

/**
 * avsc trusts an array's declared length and checks for overrun only after the last field, so a few
 * bytes of garbage can make it loop for hours or exhaust the heap.
 */
class BoundedArrayType extends avro.types.ArrayType {
  _read(tap: Tap): unknown[] {
    const itemsType = this.itemsType as unknown as { _read(tap: Tap): unknown };
    const items: unknown[] = [];
    for (let block = tap.readLong(); block !== 0; block = tap.readLong()) {
      if (block < 0) tap.skipLong();
      const length = items.length + Math.abs(block);
      if (!(length <= MAX_ARRAY_LENGTH)) throw new Error("array too long");
      while (items.length < length) items.push(itemsType._read(tap));
    }
    return items;
  }
}

/** An Avro type that is safe to run on untrusted bytes. Throws on a schema that no event could have. */
export function guardedType(schema: unknown): avro.Type {
  return avro.Type.forSchema(schema as avro.Schema, {
    wrapUnions: "auto",
    typeHook: (node, options) => {
      const kind = (node as { type?: unknown }).type;
      if (kind === "map") throw new Error("events hold no maps");
      return kind === "array" ? new BoundedArrayType(node, options) : undefined;
    },
  });
}
