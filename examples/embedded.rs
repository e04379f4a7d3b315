//! The macro: a query that is compiled with the program, which feeds it typed rows.
//!
//! `cargo run --example embedded`

use flinkc::{Decimal, Materialized, flink_sql};

flink_sql!(mod spending = "
    CREATE TABLE orders (customer STRING NOT NULL, price DECIMAL(8, 2) NOT NULL);

    SELECT customer, SUM(price) AS spent FROM orders GROUP BY customer HAVING SUM(price) >= 15");

fn main() -> flinkc::Result<()> {
    let order = |customer: &str, cents| spending::Orders { customer: customer.into(), price: Decimal::new(cents, 2) };
    let mut query = spending::Query::new()?;
    let mut best_customers = Materialized::new();

    for order in [order("Alice", 900), order("Bob", 1800), order("Alice", 1200), order("Bob", 450)] {
        let changes = query.insert(order)?;
        for change in changes.clone() {
            println!("{} {} {}", change.kind, change.row.customer(), change.row.spent());
        }
        best_customers.apply(changes)?;
    }

    // Bob sends his first order back.
    best_customers.apply(query.retract(order("Bob", 1800))?)?;
    println!("{best_customers:?}");
    Ok(())
}
