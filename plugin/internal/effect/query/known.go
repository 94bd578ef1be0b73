package query

import "strings"

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

// plainKinds are the nodes that do nothing beyond what their children do.
var plainKinds = set(`List String Integer Float Boolean BitString A_Const A_Star A_Indices A_ArrayExpr ParamRef
	ResTarget MultiAssignRef SetToDefault TypeCast TypeName CollateClause BoolExpr NullTest BooleanTest CaseExpr CaseWhen
	CoalesceExpr MinMaxExpr RowExpr NamedArgExpr SQLValueFunction GroupingSet GroupingFunc WindowDef JoinExpr RangeSubselect
	RangeFunction RangeTableSample ColumnDef CommonTableExpr IndexElem MergeWhenClause MergeSupportFunc
	JsonObjectConstructor JsonArrayConstructor JsonArrayQueryConstructor JsonObjectAgg JsonArrayAgg JsonKeyValue JsonValueExpr
	JsonIsPredicate JsonFuncExpr JsonArgument JsonParseExpr JsonScalarExpr JsonSerializeExpr
	JsonTable JsonTableColumn JsonTablePathSpec JsonBehavior`)

// pureFunctions are built in, and change nothing. Left out on purpose are those
// that run SQL given as text (query_to_xml, ts_stat), read the server's files,
// move sequences, take locks, sleep, or signal.
var pureFunctions = set(`
	count sum avg min max every bool_and bool_or bit_and bit_or bit_xor any_value array_agg string_agg json_agg jsonb_agg
	json_object_agg jsonb_object_agg range_agg stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop
	covar_samp regr_slope regr_intercept regr_r2 regr_count mode percentile_cont percentile_disc
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value

	abs cbrt ceil ceiling degrees div exp factorial floor gcd lcm ln log log10 mod pi pow power radians random round scale
	sign sqrt trim_scale trunc width_bucket sin cos tan cot asin acos atan atan2 sinh cosh tanh

	ascii bit_length btrim char_length character_length chr concat concat_ws convert_from convert_to decode encode format
	initcap left length lower lpad ltrim md5 normalize is_normalized octet_length overlay position quote_ident quote_literal
	quote_nullable regexp_count regexp_instr regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array
	regexp_split_to_table regexp_substr repeat replace reverse right rpad rtrim sha224 sha256 sha384 sha512 split_part
	starts_with string_to_array string_to_table strpos substr substring to_hex translate upper like_escape similar_to_escape
	to_char to_date to_number to_timestamp text int2 int4 int8 float8 numeric bool date timestamptz gen_random_uuid uuidv4 uuidv7

	age clock_timestamp date_add date_bin date_part date_subtract date_trunc extract isfinite justify_days justify_hours
	justify_interval make_date make_interval make_time make_timestamp make_timestamptz now overlaps statement_timestamp
	timeofday timezone transaction_timestamp

	array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
	array_prepend array_remove array_replace array_to_json array_to_string array_upper cardinality unnest generate_series
	generate_subscripts num_nonnulls num_nulls daterange int4range int8range numrange tsrange tstzrange isempty enum_range

	to_json to_jsonb row_to_json json_build_array json_build_object jsonb_build_array jsonb_build_object json_object
	jsonb_object json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text
	json_array_length jsonb_array_length json_each jsonb_each json_each_text jsonb_each_text json_extract_path
	jsonb_extract_path json_extract_path_text jsonb_extract_path_text json_object_keys jsonb_object_keys json_typeof
	jsonb_typeof json_strip_nulls jsonb_strip_nulls json_to_record jsonb_to_record json_to_recordset jsonb_to_recordset
	json_populate_record jsonb_populate_record json_populate_recordset jsonb_populate_recordset jsonb_set jsonb_insert
	jsonb_pretty jsonb_exists jsonb_path_exists jsonb_path_match jsonb_path_query jsonb_path_query_array jsonb_path_query_first

	to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline setweight
	host masklen network family

	version current_database current_schema current_schemas current_setting currval lastval pg_typeof pg_backend_pid
	format_type obj_description col_description to_regclass has_table_privilege has_schema_privilege pg_table_is_visible
	pg_get_constraintdef pg_get_expr pg_get_indexdef pg_get_viewdef pg_get_userbyid pg_get_serial_sequence pg_size_pretty
	pg_column_size pg_database_size pg_indexes_size pg_relation_size pg_table_size pg_total_relation_size

	pg_get_functiondef pg_get_function_arguments pg_get_function_identity_arguments pg_get_function_result pg_get_triggerdef
	pg_get_ruledef pg_get_partkeydef pg_get_statisticsobjdef pg_get_keywords pg_describe_object pg_identify_object
	pg_options_to_table pg_partition_tree pg_partition_ancestors pg_partition_root pg_relation_filepath pg_relation_filenode
	pg_tablespace_size pg_tablespace_location pg_size_bytes pg_column_compression pg_encoding_to_char pg_client_encoding
	pg_function_is_visible pg_type_is_visible pg_collation_is_visible shobj_description to_regtype to_regproc
	to_regprocedure to_regnamespace to_regrole pg_input_is_valid pg_has_role has_column_privilege has_any_column_privilege
	has_database_privilege has_function_privilege has_sequence_privilege row_security_active aclexplode acldefault

	pg_blocking_pids pg_safe_snapshot_blocking_pids pg_is_in_recovery pg_is_wal_replay_paused pg_postmaster_start_time
	pg_conf_load_time pg_current_wal_lsn pg_current_wal_insert_lsn pg_current_wal_flush_lsn pg_last_wal_receive_lsn
	pg_last_wal_replay_lsn pg_last_xact_replay_timestamp pg_wal_lsn_diff pg_walfile_name pg_current_snapshot
	pg_current_xact_id_if_assigned mxid_age inet_server_addr inet_server_port inet_client_addr inet_client_port
	` + sqliteFunctions)

const sqliteFunctions = `
	ifnull iif instr typeof hex unhex quote unicode char printf glob like likely unlikely total group_concat log2
	time datetime julianday strftime unixepoch timediff last_insert_rowid changes total_changes sqlite_version
	json jsonb json_extract json_group_array json_group_object json_insert json_patch json_quote json_remove json_replace
	json_set json_tree json_type json_valid pragma_table_info pragma_table_list pragma_index_list pragma_foreign_key_list`
