CREATE AGGREGATE FUNCTION weighted(DOUBLE, INT) RETURNS DOUBLE AS 'Weighted';
CREATE TEMPORARY AGGREGATE FUNCTION letters(STRING) RETURNS STRING AS 'Letters';

CREATE TABLE marks (pupil STRING NOT NULL, mark INT, weight INT, subject STRING);

SELECT CAST(ROW(
  pupil,
  weighted(mark, weight),
  letters(subject),
  letters(DISTINCT subject) FILTER (WHERE mark > 1)
) AS STRING) AS `result`
FROM marks
GROUP BY pupil;
