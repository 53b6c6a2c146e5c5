"""Reads a checkpoint as JSON, and writes it again with a schema that follows the changed rows."""

import base64
import json

import pyarrow as pa
import pyarrow.parquet as pq


def map_leaves(kind, change):
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(map_leaves(field.type, change)) for field in kind])
    return change(kind)


def stand_in(kind):
    """A type that JSON has, and that casts to and from this one."""
    if pa.types.is_timestamp(kind):
        return pa.int64()
    if pa.types.is_date(kind):
        return pa.int32()
    return pa.float64() if pa.types.is_decimal(kind) else kind


def fitted(kind, values):
    """The type without the fields that were dropped, and with the types that were changed."""
    values = [value for value in values if value is not None]
    if not values:
        return kind
    if pa.types.is_struct(kind) and isinstance(values[0], dict):
        kept = (field for field in kind if any(field.name in value for value in values))
        return pa.struct([(f.name, fitted(f.type, [value.get(f.name) for value in values])) for f in kept])
    if pa.types.is_map(kind) and isinstance(values[0], dict):
        return pa.map_(kind.key_type, fitted(kind.item_type, [item for value in values for item in value.values()]))
    if pa.types.is_list(kind) and isinstance(values[0], list):
        return pa.list_(fitted(kind.value_type, [item for value in values for item in value]))
    try:
        pa.array(values, stand_in(kind))
        return kind
    except (pa.ArrowException, TypeError):
        return pa.array(values).type


def read(file):
    actions = pq.read_table(file, coerce_int96_timestamp_unit="us")
    rows = actions.to_struct_array()
    rows = rows.cast(map_leaves(rows.type, stand_in)).to_pylist(maps_as_pydicts="strict")
    return {"rows": json.dumps(rows), "schema": actions.schema.serialize().to_pybytes()}


def write(file, schema, rows):
    """Gives whether Parquet can hold the rows."""
    rows = json.loads(rows)
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema)))
    try:
        kind = pa.struct([(f.name, fitted(f.type, [row.get(f.name) for row in rows])) for f in schema])
        actions = pa.Table.from_struct_array(pa.array(rows, map_leaves(kind, stand_in)).cast(kind))
        pq.write_table(actions, file, store_schema=False, use_deprecated_int96_timestamps=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return False
    return True
