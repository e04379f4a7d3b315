-- Revenue per currency and minute, from one topic to another, exactly once.
--
--   BROKERS=localhost:9092 CHECKPOINTS=/var/lib/revenue flinkc run examples/kafka/revenue.sql
--
-- The topic `orders` has messages such as {"currency": "EUR", "amount": 12.50, "placed": "2026-03-01 10:15:00"}.

SET 'execution.checkpointing.dir' = '${CHECKPOINTS}';
SET 'execution.checkpointing.interval' = '1 s';
SET 'restart-strategy.type' = 'exponential-delay';

CREATE TABLE orders (
  currency STRING,
  amount DECIMAL(10, 2),
  placed TIMESTAMP(3),
  WATERMARK FOR placed AS placed - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.group.id' = 'revenue',
  'scan.startup.mode' = 'earliest-offset',
  'scan.watermark.idle-timeout' = '10 s',
  'format' = 'json',
  'dead-letter.topic' = 'bad-orders'
);

CREATE TABLE revenue (
  currency STRING,
  minute_end TIMESTAMP(3),
  total DECIMAL(38, 2)
) WITH (
  'connector' = 'kafka',
  'topic' = 'revenue',
  'properties.bootstrap.servers' = '${BROKERS}',
  'key.format' = 'raw',
  'key.fields' = 'currency',
  'value.format' = 'json',
  'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'revenue-job'
);

INSERT INTO revenue
SELECT currency, window_end, SUM(amount)
FROM TUMBLE(TABLE orders, DESCRIPTOR(placed), INTERVAL '1' MINUTE)
GROUP BY currency, window_start, window_end;
