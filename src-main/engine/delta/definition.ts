import { LakewrightError, notSupported, unsafe } from '../../contract/errors';
import { withParts } from '../../contract/hints';
import type { FeatureInfo } from '../../contract/tables';
import { member, parseJson } from '../codecs/json';
import { CATALOG_MANAGED, type CatalogControl } from '../model/format';
import {
  allFields,
  findByName,
  isPrimitive,
  typeName,
  type Field,
  type Schema,
} from '../model/schema';
import { isWidening } from '../model/widening';
import { plaintextRefusal } from '../model/write-properties';
import { orUndefined } from '../util/or-undefined';
import {
  FEATURES,
  NAMED_READER,
  NAMED_WRITER,
  readerFeatures,
  supportedFeatures,
  type Usage,
} from './features';
import type { Metadata, Protocol } from './log/actions';
import { MAPPING_MODE } from './property-names';
import { parseSchema, parseTypeName, rawFields, type MappingMode, type RawField } from './schema';

/** Metadata that other engines regenerate at each commit, and that Lakewright would leave stale. */
const DERIVED_VIEWS = [
  { property: /^delta\.universalFormat\.enabledFormats=\S/i, name: 'UniForm metadata' },
  {
    property: /^delta\.compatibility\.symlinkFormatManifest\.enabled=true$/i,
    name: 'symlink manifests',
  },
];

/** Comes before anything else is interpreted, since an unknown feature can change what it means. */
export function requireReadableProtocol(protocol: Protocol): void {
  const hint = 'Use an engine that supports it, or read a version from before it was turned on.';
  if (protocol.minReaderVersion > NAMED_READER) {
    throw notSupported(
      `The table needs reader version ${protocol.minReaderVersion}, and Lakewright reads up to ${NAMED_READER}.`,
      hint,
    );
  }
  const unknown = readerFeatures(protocol).filter((name) => !FEATURES.has(name));
  if (unknown.length > 0) {
    throw notSupported(
      `The table needs the reader feature ${unknown.join(', ')}, which Lakewright does not know.`,
      hint,
    );
  }
}

/** A protocol and metadata, interpreted: the schema, the features in use, and what they forbid. */
export class DeltaDefinition {
  readonly mappingMode: MappingMode;
  readonly schema: Schema;
  readonly partitionFields: Field[];
  readonly rawFields: RawField[];
  readonly hasRequiredColumn: boolean;
  readonly #supported: Set<string>;

  /** Throws a plain error that gives the reason, if the metadata makes no sense. */
  constructor(
    readonly protocol: Protocol,
    readonly metadata: Metadata,
    readonly control?: CatalogControl,
  ) {
    if (!metadata.schemaString) throw new Error('it has no schema');
    this.#supported = supportedFeatures(protocol);
    const mode = this.property(MAPPING_MODE)?.toLowerCase() ?? 'none';
    if (mode !== 'none' && mode !== 'name' && mode !== 'id')
      throw new Error(`the column mapping mode ${mode} is unknown`);
    this.mappingMode = this.supports('columnMapping') ? mode : 'none';
    this.schema = parseSchema(metadata.schemaString, this.mappingMode);
    this.hasRequiredColumn = hasRequiredColumn(this.schema);
    this.rawFields = [...rawFields(parseJson(metadata.schemaString))];
    this.partitionFields = metadata.partitionColumns.map((name) => {
      const field = findByName(this.schema, name);
      if (!field || !isPrimitive(field.type))
        throw new Error(`the partition column ${name} is not a primitive column of the schema`);
      return field;
    });
  }

  property(key: string): string | undefined {
    return member(this.metadata.configuration, key) as string | undefined;
  }

  isOn(key: string): boolean {
    return this.property(key)?.toLowerCase() === 'true';
  }

  supports(feature: string): boolean {
    return this.#supported.has(feature);
  }

  uses(feature: string): boolean {
    const usage = FEATURES.get(feature)?.usage;
    return this.supports(feature) && (!usage || this.calls(usage));
  }

  /** Whether the metadata needs a feature, whether or not the protocol lists it. */
  calls({ property, columnMetadata, type }: Usage): boolean {
    return (
      Object.entries(this.metadata.configuration).some((entry) =>
        property?.test(entry.join('=')),
      ) ||
      this.rawFields.some((field) =>
        Object.keys(field.metadata).some((key) => columnMetadata?.test(key)),
      ) ||
      (type !== undefined && allFields(this.schema).some((field) => isPrimitiveNamed(field, type)))
    );
  }

  features(): FeatureInfo[] {
    const forReaders = readerFeatures(this.protocol);
    return [...this.#supported].map((name) => ({
      name,
      title: FEATURES.get(name)?.title ?? name,
      description:
        FEATURES.get(name)?.description ??
        'Lakewright does not know this feature, so it does not write to the table.',
      affects: forReaders.includes(name) ? 'readers and writers' : 'writers',
      active: this.uses(name),
    }));
  }

  readRefusal(): LakewrightError | undefined {
    const provider = this.metadata.format?.provider ?? 'parquet';
    if (provider.toLowerCase() !== 'parquet') {
      return notSupported(
        `The table stores its data as ${provider}, and Lakewright reads Parquet.`,
        'Use the engine that wrote it.',
      );
    }
    const managed = CATALOG_MANAGED.find((name) => this.supports(name));
    if (managed && !this.control?.ratified) {
      return notSupported(
        `Cannot read this table by its path: it uses the feature ${managed}, and its newest commits may be known only to its catalog.`,
        this.control
          ? 'The catalog does not list that feature among its properties, so it gives no commits. Use another engine.'
          : withParts`Open it by its name in Unity Catalog: ${{ action: 'attachCatalog' }}.`,
      );
    }
    return (
      this.#featureRefusal('everything', 'read this table by its path') ?? this.#typeChangeRefusal()
    );
  }

  writeRefusal(): LakewrightError | undefined {
    if (this.control) return LakewrightError.from(this.control.readOnly);
    const hint = 'Reading still works. Make the change with an engine that supports it.';
    if (this.protocol.minWriterVersion > NAMED_WRITER) {
      return notSupported(
        `The table needs writer version ${this.protocol.minWriterVersion}, and Lakewright writes up to ${NAMED_WRITER}.`,
        hint,
      );
    }
    const unknown = [...this.#supported].filter((name) => !FEATURES.has(name));
    if (unknown.length > 0) {
      return notSupported(
        `The table needs the writer feature ${unknown.join(', ')}, which Lakewright does not know.`,
        hint,
      );
    }
    const view = DERIVED_VIEWS.find(({ property }) => this.calls({ property }));
    if (view)
      return notSupported(
        `The table keeps ${view.name}, which a commit by Lakewright would leave stale.`,
        hint,
      );
    return this.readRefusal() ?? this.#featureRefusal('writes', 'change this table');
  }

  get mimicsIceberg(): boolean {
    return this.uses('icebergCompatV1') || this.uses('icebergCompatV2');
  }

  appendRefusal(): LakewrightError | undefined {
    const plaintext = plaintextRefusal(this.metadata.configuration);
    if (plaintext) return LakewrightError.from(plaintext);
    return this.writeRefusal();
  }

  removeRefusal(): LakewrightError | undefined {
    if (this.control || !this.calls(FEATURES.get('appendOnly')?.usage ?? {}))
      return this.writeRefusal();
    return unsafe(
      'The table is append-only (delta.appendOnly), and this would remove rows.',
      'If the rows really should go, set delta.appendOnly to false first.',
    );
  }

  #featureRefusal(what: string, action: string): LakewrightError | undefined {
    for (const [name, { refuses }] of FEATURES) {
      if (refuses?.what !== what || !this.uses(name)) continue;
      return notSupported(
        `Cannot ${action}: the table uses the feature ${name}, and ${refuses.because}.`,
        'Use another engine for this.',
      );
    }
    return undefined;
  }

  #typeChangeRefusal(): LakewrightError | undefined {
    for (const { name, metadata } of this.rawFields) {
      const changes = metadata['delta.typeChanges'];
      for (const change of Array.isArray(changes) ? changes : []) {
        const [from, to] = ['fromType', 'toType'].map((key) => member(change, key));
        if (
          typeof from !== 'string' ||
          typeof to !== 'string' ||
          isWidening(parseTypeName(from), parseTypeName(to))
        )
          continue;
        return notSupported(
          `Column ${name} changed from ${from} to ${to}, which is not a widening that Lakewright knows.`,
          'Use the engine that made the change.',
        );
      }
    }
    return undefined;
  }
}

/** Undefined if either part is absent, or the metadata makes no sense. */
export function tryDefinition(
  protocol?: Protocol,
  metadata?: Metadata,
): DeltaDefinition | undefined {
  return protocol && metadata && orUndefined(() => new DeltaDefinition(protocol, metadata));
}

/** As Spark looks for one: in structs, and not in lists or maps. */
function hasRequiredColumn(fields: Schema): boolean {
  return fields.some(
    ({ nullable, type }) => !nullable || (type.kind === 'struct' && hasRequiredColumn(type.fields)),
  );
}

function isPrimitiveNamed({ type }: Field, name: string): boolean {
  return (isPrimitive(type) || type.kind === 'variant') && typeName(type) === name;
}
