-- The tables of TPC-H as CSV files with a header, in the folder that TPCH_DATA names.
SET 'execution.runtime-mode' = 'batch';

CREATE TABLE region (
  r_regionkey INT,
  r_name STRING,
  r_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/region.csv', 'format' = 'csv');

CREATE TABLE nation (
  n_nationkey INT,
  n_name STRING,
  n_regionkey INT,
  n_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/nation.csv', 'format' = 'csv');

CREATE TABLE supplier (
  s_suppkey BIGINT,
  s_name STRING,
  s_address STRING,
  s_nationkey INT,
  s_phone STRING,
  s_acctbal DECIMAL(15, 2),
  s_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/supplier.csv', 'format' = 'csv');

CREATE TABLE customer (
  c_custkey BIGINT,
  c_name STRING,
  c_address STRING,
  c_nationkey INT,
  c_phone STRING,
  c_acctbal DECIMAL(15, 2),
  c_mktsegment STRING,
  c_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/customer.csv', 'format' = 'csv');

CREATE TABLE part (
  p_partkey BIGINT,
  p_name STRING,
  p_mfgr STRING,
  p_brand STRING,
  p_type STRING,
  p_size INT,
  p_container STRING,
  p_retailprice DECIMAL(15, 2),
  p_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/part.csv', 'format' = 'csv');

CREATE TABLE partsupp (
  ps_partkey BIGINT,
  ps_suppkey BIGINT,
  ps_availqty INT,
  ps_supplycost DECIMAL(15, 2),
  ps_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/partsupp.csv', 'format' = 'csv');

CREATE TABLE orders (
  o_orderkey BIGINT,
  o_custkey BIGINT,
  o_orderstatus STRING,
  o_totalprice DECIMAL(15, 2),
  o_orderdate DATE,
  o_orderpriority STRING,
  o_clerk STRING,
  o_shippriority INT,
  o_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/orders.csv', 'format' = 'csv');

CREATE TABLE lineitem (
  l_orderkey BIGINT,
  l_partkey BIGINT,
  l_suppkey BIGINT,
  l_linenumber INT,
  l_quantity DECIMAL(15, 2),
  l_extendedprice DECIMAL(15, 2),
  l_discount DECIMAL(15, 2),
  l_tax DECIMAL(15, 2),
  l_returnflag STRING,
  l_linestatus STRING,
  l_shipdate DATE,
  l_commitdate DATE,
  l_receiptdate DATE,
  l_shipinstruct STRING,
  l_shipmode STRING,
  l_comment STRING
) WITH ('connector' = 'filesystem', 'path' = '${TPCH_DATA}/lineitem.csv', 'format' = 'csv');
