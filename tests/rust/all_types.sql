SET 'table.local-time-zone' = 'UTC';

CREATE TABLE everything (
  flag BOOLEAN NOT NULL,
  tiny TINYINT NOT NULL,
  small SMALLINT NOT NULL,
  medium INT NOT NULL,
  big BIGINT NOT NULL,
  single FLOAT NOT NULL,
  twice DOUBLE,
  price DECIMAL(6, 2) NOT NULL,
  wide DECIMAL(38, 10),
  code VARCHAR(2),
  bytes VARBINARY(2),
  birthday DATE NOT NULL,
  alarm TIME(3) NOT NULL,
  coarse TIMESTAMP(2) NOT NULL,
  fine TIMESTAMP(9) NOT NULL,
  instant TIMESTAMP_LTZ(3) NOT NULL,
  months INTERVAL YEAR TO MONTH NOT NULL,
  millis INTERVAL DAY TO SECOND(3) NOT NULL,
  tags ARRAY<STRING NOT NULL>,
  scores MAP<STRING, INT>,
  weights MAP<DOUBLE NOT NULL, BOOLEAN NOT NULL>,
  bag MULTISET<DECIMAL NOT NULL>,
  address ROW<city STRING NOT NULL, floors ARRAY<INT>>,
  history ARRAY<ROW<city STRING NOT NULL, floors ARRAY<INT>>>
);

SELECT * FROM everything;

SELECT CAST(ROW(price, birthday, alarm, fine, instant, months, millis, tags, scores, bag) AS STRING) AS text
FROM everything;
