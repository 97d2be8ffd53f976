import * as v from 'valibot';
import { EverpaneError } from './errors';

/** Checks a value against its schema. Unknown fields are dropped, so that newer peers fit. */
export function validate<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  // valibot's own messages start with "Invalid" and, unlike ours, do not name the field.
  const field = issue.message.startsWith('Invalid') ? v.getDotPath(issue) : null;
  throw new EverpaneError('InvalidArgument', `${field ? `${field}: ` : ''}${issue.message}.`);
}
