"""The DataFrame API.

python examples/revenue/with_dataframe.py [explain]
"""

import sys

import flinkc.dataframe as fd

schema = {"currency": str, "amount": fd.DataType.decimal(10, 2), "status": str}
payments = fd.read_csv("examples/revenue/payments.csv", schema=schema)

revenue = (
    payments.filter(status="paid").group_by("currency").agg(revenue=payments.amount.sum(), payments=fd.col("*").count())
)

if "explain" in sys.argv:
    print(revenue.explain(), end="")
else:
    for row in revenue.iter_rows(include_row_kind=True):
        print(f"{row['__row_kind__']}[{row['currency']}, {row['revenue']}, {row['payments']}]")
