//! The pipeline of examples/revenue, compiled with the program into typed Rust.
//!
//!     cargo run --example revenue_macro

flinkc::flink_table!(mod revenue = |env| {
    let schema = Schema::new().column("currency", "STRING").column("amount", "DECIMAL(10, 2)").column("status", "STRING");
    let file = TableDescriptor::for_connector("filesystem").option("path", "examples/revenue/payments.csv").format("csv");
    env.create_table("payments", &file.schema(schema))?;

    env.from_path("payments")
        .filter(col("status").eq("paid"))
        .group_by([col("currency")])
        .select([col("currency"), col("amount").sum().alias("revenue"), count_all().alias("payments")])
});

fn main() -> flinkc::Result<()> {
    revenue::Query::new()?.run(|changes| {
        for flinkc::Change { kind, row } in changes {
            let (currency, revenue) = (row.currency().unwrap_or("NULL"), row.revenue().unwrap_or_default());
            println!("{kind}[{currency}, {revenue}, {}]", row.payments());
        }
        Ok(())
    })
}
