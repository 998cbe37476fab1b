import { type Fields, fieldsOf, type Remark, textOf } from "@afterloop/importers";

/** Its events do not say how many tokens a call took in. */
export function remarks(): (line: Fields) => Remark[] {
  return ({ type, data, timestamp: time }) => {
    const role = /^(user|assistant)\.message$/.exec(String(type))?.[1] as Remark["role"] | undefined;
    return role ? [{ time, role, text: textOf(fieldsOf(data).content) }] : [];
  };
}
