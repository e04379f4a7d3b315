CREATE FUNCTION first_word(STRING) RETURNS STRING AS 'first_word';
CREATE FUNCTION label(DOUBLE) RETURNS STRING AS 'describe_double';
CREATE FUNCTION label(BIGINT) RETURNS STRING AS 'describe_int';
CREATE TEMPORARY FUNCTION label(STRING) RETURNS STRING NOT NULL AS 'self::describe_text';
CREATE FUNCTION parse(text STRING) RETURNS INT AS 'crate::functions::parse';
CREATE FUNCTION tally(ARRAY<STRING>, ROW<weight INT, unused BOOLEAN>) RETURNS MAP<STRING, INT> AS 'tally';
CREATE FUNCTION with_tax(DECIMAL(12, 2)) RETURNS DECIMAL(12, 2) AS 'money::with_tax';
CREATE FUNCTION magnitude(INT) RETURNS INT AS 'i32::abs';

CREATE TABLE t (text STRING, n INT);

SELECT CAST(ROW(
  FIRST_WORD(text),
  label(n),
  label(1.5),
  label(text),
  parse(text),
  tally(ARRAY[CASE WHEN n = 0 THEN NULL ELSE 'x' END, 'a'], ROW(2, TRUE)),
  with_tax(n),
  magnitude(n)
) AS STRING) AS results
FROM t;
