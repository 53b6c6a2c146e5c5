"""Writes Python and Arrow values as JSON in the form of Lakewright's JSON Lines export."""

import base64
import datetime
import decimal
import json
import math
import uuid

import pyarrow as pa

DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
DAYS_PER_400_YEARS = 146097


class RawJson(str):
    pass


def date_text(days):
    eras, rest = divmod(days, DAYS_PER_400_YEARS)
    date = datetime.date(1970, 1, 1) + datetime.timedelta(rest)
    year = date.year + 400 * eras
    return (f"{year:04}" if 0 <= year <= 9999 else f"{year:+07}") + date.strftime("-%m-%d")


def time_text(ticks, unit):
    seconds, part = divmod(ticks, 10 ** DIGITS[unit])
    fraction = f"{part * 10 ** (9 - DIGITS[unit]):09}"
    while fraction.endswith("000"):
        fraction = fraction[:-3]
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{fraction}" if fraction else clock


def struct_value(scalar):
    members = {field.name: scalar[index] for index, field in enumerate(scalar.type)}
    if not any(b"variant" in (field.metadata or {}) for field in scalar.type):
        return members
    from pyspark.sql.types import VariantVal

    with decimal.localcontext(decimal.Context(prec=38)):
        return RawJson(VariantVal(members["value"].as_py(), members["metadata"].as_py()).toJson())


def map_value(scalar):
    entries = [(entry[0], entry[1]) for entry in scalar.values]
    if "string" in str(scalar.type.key_type).split("_"):
        return {key.as_py(): value for key, value in entries}
    return [{"key": key, "value": value} for key, value in entries]


def scalar_value(scalar):
    """Times are read as integers, since datetime holds neither nanoseconds nor distant years."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_timestamp(kind):
        days, ticks = divmod(scalar.value, 86400 * 10 ** DIGITS[kind.unit])
        return f"{date_text(days)}T{time_text(ticks, kind.unit)}{'Z' if kind.tz else ''}"
    if pa.types.is_date32(kind):
        return date_text(scalar.value)
    if pa.types.is_time(kind):
        return time_text(scalar.value, kind.unit)
    if pa.types.is_float32(kind):
        return float(scalar.cast(pa.string()).as_py())
    if pa.types.is_struct(kind):
        return struct_value(scalar)
    if pa.types.is_map(kind):
        return map_value(scalar)
    return list(scalar.values) if pa.types.is_nested(kind) else scalar.as_py()


def table_rows(table):
    columns = dict(zip(table.column_names, table.columns))
    return [{name: column[row] for name, column in columns.items()} for row in range(len(table))]


def to_json(value):
    if isinstance(value, pa.Scalar):
        return to_json(scalar_value(value))
    if hasattr(type(value), "toArrow"):
        # toArrow itself fails on a null struct that has required fields.
        batches = value._collect_as_arrow() if value.columns else []
        return to_json([row for batch in batches for row in table_rows(batch)])
    if hasattr(type(value), "__arrow_c_stream__"):
        return to_json(table_rows(pa.table(value)))
    if isinstance(value, dict):
        members = (f"{json.dumps(str(key))}:{to_json(item)}" for key, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(to_json, value)) + "]"
    if isinstance(value, RawJson):
        return value
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    if isinstance(value, float) and not math.isfinite(value):
        return f'"{json.dumps(value)}"'
    if isinstance(value, bytes):
        return json.dumps(base64.b64encode(value).decode())
    return json.dumps(str(value) if isinstance(value, uuid.UUID) else value)
