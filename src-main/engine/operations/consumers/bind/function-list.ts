/**
 * Spark's built-in functions, by signature. signatures.ts says what the words mean, and
 * test/interop/consumers has Spark check every line. `?` marks an optional parameter, and `…` one
 * that repeats.
 */
export const SCALARS: Record<string, string> = {
  '-> string':
    'current_user session_user user current_catalog current_database current_schema current_timezone uuid version input_file_name',
  '-> date': 'current_date curdate',
  '-> timestamp': 'current_timestamp now',
  '-> timestamp_ntz': 'localtimestamp',
  '-> double': 'pi e',
  '-> bigint': 'monotonically_increasing_id',
  'whole? -> double': 'rand random randn',
  'text -> string': 'upper ucase lower lcase initcap url_encode url_decode',
  'string -> string': 'soundex',
  'text -> int': 'length len char_length character_length bit_length octet_length ascii',
  'text, text? -> string': 'trim ltrim rtrim btrim',
  'text, text -> boolean': 'contains startswith endswith regexp_like',
  'text, text -> int': 'instr levenshtein find_in_set regexp_count',
  'text, text, number? -> int': 'locate position',
  'text, text -> string': 'regexp_substr',
  'string, string -> string': 'get_json_object',
  'text, text, text? -> string': 'replace',
  'text, text, text -> string': 'translate',
  'text, text, number -> string': 'split_part substring_index',
  'text, text?, number? -> string': 'regexp_extract',
  'text, text?, number? -> array<string>': 'regexp_extract_all',
  'text, text, text, number? -> string': 'regexp_replace',
  'text, text, number? -> array<string>': 'split',
  'string, string?, string? -> map<string,string>': 'str_to_map',
  'text, number -> string': 'left right repeat',
  'text, number, number? -> string': 'substring substr',
  'text, number, text? -> string': 'lpad rpad',
  'text, texts… -> string': 'concat_ws',
  'text, atom… -> string': 'format_string printf',
  'bytes -> string': 'md5 sha sha1 base64',
  'bytes, number -> string': 'sha2',
  'number -> double':
    'sqrt cbrt exp expm1 ln log10 log2 log1p sin cos tan asin acos atan sinh cosh tanh cot degrees radians sign signum rint',
  'number, number -> double': 'pow power atan2 hypot',
  'number, number? -> double': 'log',
  'numeric, format -> string': 'format_number',
  'number -> number': 'abs negative positive',
  'number -> boolean': 'isnan',
  'time -> int':
    'year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear hour minute second',
  'time -> string': 'dayname monthname',
  'time -> date': 'last_day',
  'time, int -> date': 'date_add dateadd date_sub',
  'time, number -> date': 'add_months',
  'time, text -> date': 'trunc next_day',
  'time, text -> string': 'date_format',
  'time, text -> timestamp': 'from_utc_timestamp to_utc_timestamp',
  'time, time -> int': 'datediff date_diff',
  'time, time, boolean? -> double': 'months_between',
  'text, time -> timestamp': 'date_trunc',
  'time?, string? -> bigint': 'unix_timestamp to_unix_timestamp',
  'moment, text? -> date': 'to_date',
  'moment, text? -> timestamp': 'to_timestamp try_to_timestamp',
  'moment, text? -> timestamp_ntz': 'to_timestamp_ntz',
  'number, text? -> string': 'from_unixtime',
  'number, number, number -> date': 'make_date',
  'whole -> timestamp': 'timestamp_millis timestamp_micros',
  'any -> boolean': 'isnull isnotnull',
  'collection -> int': 'size cardinality',
  'list -> int': 'array_size',
  'any… -> common': 'coalesce',
  'any, any -> common': 'nvl ifnull',
  'measure, measure, measure… -> common': 'greatest least',
  'list -> same': 'array_distinct array_compact shuffle',
  'list, boolean? -> same': 'sort_array',
  'list, number, number -> same': 'slice',
  'list -> element': 'array_min array_max',
  'map -> keys': 'map_keys',
  'map -> values': 'map_values',
  'strings, string, string? -> string': 'array_join',
};

export const WINDOW_FUNCTIONS: Record<string, string> = {
  '-> int': 'row_number rank dense_rank',
  '-> double': 'percent_rank cume_dist',
  'int? -> int': 'ntile',
  'any, whole -> same': 'nth_value',
  'any, int?, setting? -> same': 'lag lead',
};

export const AGGREGATES: Record<string, string> = {
  'any… -> bigint': 'count',
  'boolean -> bigint': 'count_if',
  'atom, setting? -> bigint': 'approx_count_distinct',
  'boolean -> boolean': 'any some every bool_and bool_or',
  'ordered -> same': 'min max',
  'any, boolean? -> same': 'first first_value last last_value any_value',
  'any, ordered -> same': 'min_by max_by',
  'any -> list': 'collect_list array_agg',
  'ordered -> list': 'collect_set',
  'number -> sum': 'sum try_sum',
  'number -> average': 'avg mean try_avg',
  'number -> double':
    'std stddev stddev_pop stddev_samp variance var_pop var_samp skewness kurtosis median',
  'number, number -> double': 'corr covar_pop covar_samp regr_slope regr_intercept regr_r2',
};

/** Those below have no signature. A query is unchecked where one's operand changes type. */
export const OTHER_AGGREGATES = `
  approx_top_k approx_top_k_accumulate approx_top_k_combine bit_and bit_or bit_xor bitmap_and_agg
  bitmap_construct_agg bitmap_or_agg count_min_sketch grouping grouping_id histogram_numeric
  hll_sketch_agg hll_union_agg listagg mode percentile_cont percentile_disc regr_avgx regr_avgy
  regr_count regr_sxx regr_sxy regr_syy schema_of_variant_agg string_agg`;

export const OTHER_SCALARS = `
  acosh aes_decrypt aes_encrypt array_append array_except array_insert array_intersect
  array_position array_prepend array_remove array_repeat array_union arrays_overlap arrays_zip
  asinh assert_true atanh bin binary bit_count bit_get bitmap_bit_position bitmap_bucket_number
  bitmap_count char chr collate collation conv convert_timezone crc32 csc current_time
  date_from_unix_date decode elt encode factorial from_csv from_xml get getbit hash hex
  hll_sketch_estimate hll_union input_file_block_length input_file_block_start is_valid_utf8
  is_variant_null json_array_length json_object_keys luhn_check make_dt_interval make_interval
  make_time make_timestamp make_timestamp_ltz make_timestamp_ntz make_valid_utf8 make_ym_interval
  map_concat map_contains_key map_entries map_from_arrays map_from_entries mask nanvl nullifzero
  overlay parse_json parse_url quote raise_error randstr reverse schema_of_csv schema_of_json
  schema_of_variant schema_of_xml sec sentences session_window shiftleft shiftright
  shiftrightunsigned space spark_partition_id timestamp_seconds to_binary to_char to_csv to_json
  to_number to_time to_timestamp_ltz to_varchar to_variant_object to_xml try_aes_decrypt
  try_make_interval try_make_timestamp try_parse_json try_parse_url try_to_binary try_to_date
  try_to_number try_to_time try_url_decode try_variant_get typeof unbase64 unhex uniform unix_date
  unix_micros unix_millis unix_seconds variant_get width_bucket window window_time xpath
  xpath_boolean xpath_double xpath_float xpath_int xpath_long xpath_number xpath_short
  xpath_string xxhash64 zeroifnull`;
