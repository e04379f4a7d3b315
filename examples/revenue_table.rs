//! The pipeline of examples/revenue in the Rust Table API, run by the JIT.
//!
//!     cargo run --example revenue_table [explain]

use flinkc::table::*;

fn main() -> Result<(), Error> {
    let env = TableEnvironment::new();
    let schema =
        Schema::new().column("currency", "STRING").column("amount", "DECIMAL(10, 2)").column("status", "STRING");
    let file =
        TableDescriptor::for_connector("filesystem").option("path", "examples/revenue/payments.csv").format("csv");
    env.create_table("payments", &file.schema(schema))?;

    let revenue = env.from_path("payments").filter(col("status").eq("paid")).group_by([col("currency")]).select([
        col("currency"),
        col("amount").sum().alias("revenue"),
        count_all().alias("payments"),
    ]);

    if std::env::args().any(|argument| argument == "explain") {
        print!("{}", revenue.explain()?);
        return Ok(());
    }
    for change in revenue.collect()? {
        println!("{}[{}, {}, {}]", change.kind, change.row[0], change.row[1], change.row[2]);
    }
    Ok(())
}
