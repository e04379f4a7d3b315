//! The shapes of expressions. `{TYPE}` stands for an operand, and `{name}` for one of the [`WORDS`] of that name.

use flinkc_functions::declaration::name_of;

/// What has a syntax of its own, with `;` between the items.
const FORMS: &str = "{NUMERIC} {arithmetic} {NUMERIC}; {INTEGRAL} {arithmetic} {INTEGRAL}; {DECIMAL} {arithmetic} {DECIMAL}; \
    {DECIMAL} {arithmetic} {INTEGRAL}; {T} {arithmetic} {T}; - {NUMERIC}; {T} {comparison} {T}; \
    {NUMERIC} {comparison} {NUMERIC}; {ANY} {comparison} {ANY}; ({T}, {NUMERIC}) {comparison} ({T}, {NUMERIC}); \
    {BOOLEAN} AND {BOOLEAN}; {BOOLEAN} OR {BOOLEAN} OR {BOOLEAN}; NOT {BOOLEAN}; {BOOLEAN} IS {truth}; {ANY} IS NULL; \
    {T} IS DISTINCT FROM {T}; {T} BETWEEN {T} AND {T}; {T} NOT BETWEEN SYMMETRIC {T} AND {T}; {T} IN ({T}, {T}, {T}); \
    {NUMERIC} NOT IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, -1, {last}); \
    CAST({ANY} AS {type}); CAST({NUMERIC} AS {type}); CAST({STRING} AS {type}); TRY_CAST({ANY} AS {type}); \
    CAST({TIMESTAMP} AS {type}); CAST({TIMESTAMP_LTZ} AS {type}); \
    CASE WHEN {BOOLEAN} THEN {T} WHEN {BOOLEAN} THEN {T} END; CASE {T} WHEN {T} THEN {NUMERIC} ELSE {NUMERIC} END; \
    IF({BOOLEAN}, {T}, {T}); COALESCE({T}, {T}, {T}); IFNULL({T}, {T}); NULLIF({T}, {T}); GREATEST({T}, {T}, {T}); \
    LEAST({T}, {T}); ARRAY[{T}, {T}]; MAP[{T}, {NUMERIC}, {T}, {NUMERIC}]; ROW({ANY}, {ANY}); {ROW}.n; {ROW}.`EXPR$1`; \
    {ARRAY}[{INTEGRAL}]; {MAP}[{T}]; {MULTISET}[{T}]; {STRING} LIKE {STRING}; {STRING} LIKE {like} ESCAPE '!'; \
    {STRING} ILIKE {like}; {STRING} SIMILAR TO {like}; TRIM({side} {STRING} FROM {STRING}); \
    POSITION({T} IN {T} FROM {INTEGRAL}); OVERLAY({STRING} PLACING {STRING} FROM {INTEGRAL} FOR {INTEGRAL}); \
    EXTRACT({field} FROM {POINT}); FLOOR({POINT} TO {unit}); CEIL({POINT} TO {unit}); CEILING({POINT} TO {unit}); \
    DATE_TRUNC('{unit}', {POINT}); TIMESTAMPADD({unit}, {INTEGRAL}, {POINT}); TIMESTAMPDIFF({unit}, {POINT}, {POINT}); \
    ({POINT}, {INTERVAL}) OVERLAPS ({POINT}, {POINT}); {STRING} IS JSON; JSON_EXISTS({STRING}, {path}); \
    JSON_VALUE({STRING}, {path} RETURNING {type}); JSON_VALUE({STRING}, {path} ERROR ON ERROR); \
    JSON_QUERY({STRING}, {path} WITH ARRAY WRAPPER); JSON_OBJECT('k' VALUE {ANY}); JSON_ARRAY({ANY}, {ANY} NULL ON NULL)";

/// The names of declarations that only [`FORMS`] can call.
const IN_FORMS: &str = "ARRAY,CEIL,CEILING,DATE_TRUNC,EXTRACT,FLOOR,ILIKE,IS_JSON,ITEM,JSON_ARRAY,JSON_EXISTS,JSON_OBJECT,\
    JSON_QUERY,JSON_VALUE,LIKE,MAP,OVERLAPS,POSITION,ROW,SIMILAR TO,TIMESTAMPADD,TIMESTAMPDIFF,TRIM";

/// The choices for each name, with `;` between them. A `STRING` parameter of that name takes them too.
pub const WORDS: &[(&str, &str)] = &[
    ("arithmetic", "+;-;*;/;%"),
    ("comparison", "=;<>;<;<=;>;>="),
    ("truth", "TRUE;NOT TRUE;FALSE;NOT FALSE;UNKNOWN"),
    ("last", "127;2.5;NULL"),
    ("side", "BOTH;LEADING;TRAILING"),
    ("unit", "MILLENNIUM;YEAR;QUARTER;MONTH;WEEK;DAY;HOUR;MINUTE;SECOND;MILLISECOND;NANOSECOND"),
    ("field", "CENTURY;YEAR;ISOYEAR;MONTH;WEEK;DOY;DOW;DAY;HOUR;SECOND;MICROSECOND;EPOCH"),
    ("like", "'%';'a%';'%b_';'%!%%';'_%é'"),
    ("path", "'$';'$.a';'lax $.a[1]';'strict $.b';'$.a[*]'"),
    ("pattern", "'yyyy-MM-dd';'yyyy-MM-dd HH:mm:ss';'EEE d MMM yy h:mm a';'(a|b)(.)';'[0-9]+';'^';numeral"),
    ("format", "'%s and %s';'%5d %x';'%.2f';words"),
    ("charset", "'UTF-8';'UTF-16';'ISO-8859-1'"),
    ("part", "'HOST';'QUERY';'REF'"),
    ("zone", "'UTC';'America/St_Johns'"),
    ("from", "'UTC';'Asia/Tokyo';words"),
    ("to", "'Europe/Berlin';code"),
    (
        "type",
        "BOOLEAN;TINYINT;SMALLINT;INT;BIGINT;FLOAT;DOUBLE;DECIMAL(3, 1);DECIMAL(18, 6);DECIMAL(19, 0);DECIMAL(38, 20);\
         STRING;CHAR(4);VARCHAR(2);BYTES;BINARY(2);DATE;TIME(0);TIMESTAMP(0);TIMESTAMP(3);TIMESTAMP(7);TIMESTAMP_LTZ(3);\
         TIMESTAMP_LTZ(9);ARRAY<STRING>;ARRAY<DECIMAL(4, 1)>;MAP<STRING, DOUBLE>;ROW<n BIGINT, s CHAR(2)>",
    ),
];

/// Operands that read no column, with `;` between them.
pub const LITERALS: &str = "TRUE;0;1;-1;2;10;-2147483648;9223372036854775807;0.5;-1.25;0e0;1e10;CAST(3 AS TINYINT);'';'a';\
    ' ';'7';x'00ff';DATE '2024-02-29';TIMESTAMP '2024-03-31 02:00:00';INTERVAL '1' DAY;INTERVAL '-1' MONTH;ARRAY[1, 3];\
    CAST(NULL AS INT);CAST(NULL AS STRING);CAST(NULL AS BOOLEAN)";

/// The forms, and a call for each signature of each function whose arguments settle its result.
pub fn all() -> Vec<String> {
    let signatures = flinkc_functions::signatures().filter(|(function, _)| !function.volatile);
    FORMS.split(';').map(|form| form.trim().to_owned()).chain(signatures.filter_map(|(_, text)| call(text))).collect()
}

fn call(signature: &str) -> Option<String> {
    let name = name_of(signature);
    let is_rounding = matches!(name, "FLOOR" | "CEIL" | "CEILING") && !signature.contains("KEYWORD");
    // A seed that is a literal starts a sequence, which goes on from row to row.
    if IN_FORMS.split(',').any(|other| other == name) && !is_rounding || signature.contains("seed") {
        return None;
    }
    let parameters = signature[name.len() + 1..].rsplit_once(") -> ").unwrap().0.replace("K, V", "K,V");
    let holes: Vec<String> = parameters.split(", ").filter_map(hole).collect();
    Some(match &holes[..] {
        _ if name.starts_with(char::is_alphabetic) => format!("{name}({})", holes.join(", ")),
        [operand] => format!("{name} {operand}"),
        _ => holes.join(&format!(" {name} ")),
    })
}

fn hole(parameter: &str) -> Option<String> {
    let (name, rest) = parameter.split_once(' ')?;
    let ty = rest.split(['<', '=', '.']).next()?.trim();
    let has_words = ty == "STRING" && WORDS.iter().any(|(other, _)| *other == name);
    Some(format!("{{{}}}", if has_words { name } else { ty }))
}
