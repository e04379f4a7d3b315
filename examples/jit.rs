//! The JIT as a library: runs SQL that the program reads only when it starts.
//!
//! `cargo run --example jit -- examples/run/revenue.sql`

use flinkc::Materialized;
use flinkc::jit::{Compiler, Value};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of a SQL script")?;
    let job = Compiler::new().compile(&std::fs::read_to_string(path)?)?;

    let mut result = Materialized::new();
    job.start()?.run(|changes| result.apply(changes))?;

    let columns = job.columns();
    for row in result.iter() {
        let show = |(index, value): (usize, &Value)| format!("{} = {value}", columns[index].name);
        println!("{}", row.iter().enumerate().map(show).collect::<Vec<_>>().join(", "));
    }
    Ok(())
}
