import type * as v from 'valibot';

/*
 * A backend drops the options that it does not know. So each option that is added to a released
 * method is wrapped in `needs` or `ignorable`, which says whether an older backend may do that.
 */

const declared = new WeakMap<object, string | null>();

/** An option that changes what a call does. A client refuses to send it to a backend without this capability. */
export function needs<Schema extends v.GenericSchema>(capability: string, schema: Schema): Schema {
  return declare(schema, capability);
}

/** An option without which the call still does what it did in earlier releases. */
export function ignorable<Schema extends v.GenericSchema>(schema: Schema): Schema {
  return declare(schema, null);
}

/** The option's capability: null if it is ignorable, and undefined if it declares nothing. */
export function capabilityOf(schema: object): string | null | undefined {
  return declared.get(schema);
}

/** The schema is copied because other methods may share it. */
function declare<Schema extends v.GenericSchema>(
  schema: Schema,
  capability: string | null,
): Schema {
  const copy = { ...schema };
  declared.set(copy, capability);
  return copy;
}
