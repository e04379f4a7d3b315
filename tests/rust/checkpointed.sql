SET 'execution.checkpointing.dir' = 'target/tmp/macro-checkpoints';
SET 'execution.checkpointing.interval' = '1 h';
CREATE TABLE numbers (n INT NOT NULL);
SELECT SUM(n) AS total FROM numbers;
