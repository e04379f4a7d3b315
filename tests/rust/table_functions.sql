CREATE FUNCTION words(STRING) RETURNS TABLE(word STRING, place INT) AS 'words';
CREATE FUNCTION numbers(STRING) RETURNS TABLE(n INT NOT NULL) AS 'numbers';

CREATE TABLE t (text STRING);

SELECT CAST(ROW(text, word, place) AS STRING) AS `result` FROM t, LATERAL TABLE(words(text));

SELECT CAST(ROW(text, number) AS STRING) AS `result` FROM t LEFT JOIN LATERAL TABLE(numbers(text)) AS n (number) ON TRUE;
