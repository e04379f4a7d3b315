//! Random typed expressions, on which the interpreter, the JIT and generated Rust must agree, errors included.

mod data;
mod generate;
mod template;

use std::io::{Read, Seek};

use fastrand::Rng;
use flinkc_connectors::console::Format;
use flinkc_core::Environment;
use flinkc_kernel::dynamic::instantiate;
use flinkc_kernel::interpret::Interpreter;
use flinkc_kernel::job::JobDescription;

use self::generate::{Pool, Typed};
use crate::support::{Executable, Outcome, Run, Scratch, assert_all_pass, is_full, seeded_rng};

/// An expression, and the rows on which the interpreter finds that it fails.
struct Sample {
    sql: String,
    failing: Vec<usize>,
}

#[test]
fn all_back_ends_agree() {
    const COLUMNS_PER_QUERY: usize = 20;
    const QUERIES_PER_CRATE: usize = 60;
    let mut rng = seeded_rng();
    let table = Table::new(&mut rng);
    let samples = table.samples(if is_full() { 8 } else { 1 }, &mut rng);

    let values = samples.chunks(COLUMNS_PER_QUERY).map(|samples| {
        let columns: Vec<_> = samples.iter().map(Sample::without_failures).collect();
        format!("SELECT\n{}\nFROM edges", columns.join(",\n"))
    });
    let errors = samples.iter().filter_map(|Sample { sql, failing }| {
        Some(format!("SELECT {sql} FROM edges WHERE id = {}", rng.choice(failing)?))
    });
    let errors: Vec<_> = errors.step_by(if is_full() { 1 } else { 3 }).collect();
    assert!(errors.len() > 5, "too few expressions fail for errors to be compared");

    let queries: Vec<_> = values.chain(errors).collect();
    assert_all_pass(queries.chunks(QUERIES_PER_CRATE).flat_map(|queries| {
        let executable = Executable::build(queries.iter().map(|query| ("query", table.script(query))));
        let table = &table;
        queries.iter().enumerate().map(move |(index, query)| (&**query, table.compare(query, &executable, index)))
    }));
}

impl Sample {
    fn without_failures(&self) -> String {
        let ids: Vec<_> = self.failing.iter().map(usize::to_string).collect();
        if ids.is_empty() {
            self.sql.clone()
        } else {
            format!("IF(id NOT IN ({}), {}, NULL)", ids.join(", "), self.sql)
        }
    }
}

/// The table `edges`.
struct Table {
    folder: Scratch,
    rows: Vec<String>,
}

impl Table {
    fn new(rng: &mut Rng) -> Self {
        let table = Self { folder: Scratch::new(), rows: data::rows(rng) };
        table.folder.write(data::FILE, table.rows.concat());
        table
    }

    /// An expression for each template in each round, over the expressions before it.
    fn samples(&self, rounds: usize, rng: &mut Rng) -> Vec<Sample> {
        const ATTEMPTS: usize = 200;
        const LONGEST_OPERAND: usize = 150;
        let leaf = |sql: &str| self.try_out(sql).unwrap_or_else(|| panic!("{sql} is refused")).0;
        let (columns, literals) =
            (data::column_names().map(leaf).collect(), template::LITERALS.split(';').map(leaf).collect());
        let (mut pool, mut samples) = (Pool { columns, literals, compound: Vec::new() }, Vec::new());
        let mut templates = template::all();
        for _ in 0..rounds {
            rng.shuffle(&mut templates);
            for template in &templates {
                let found = (0..ATTEMPTS).find_map(|_| self.try_out(&pool.fill(template, rng)?));
                let (typed, failing) = found.unwrap_or_else(|| panic!("found no valid expression like {template}"));
                let is_operand = typed.sql.len() <= LONGEST_OPERAND && failing.len() < self.rows.len() / 4;
                samples.push(Sample { sql: typed.sql.clone(), failing });
                pool.compound.extend(is_operand.then_some(typed));
            }
        }
        samples
    }

    /// The type of an expression and the rows on which it fails, unless it is refused or its values are huge.
    fn try_out(&self, sql: &str) -> Option<(Typed, Vec<usize>)> {
        const MOST_PRINTED: usize = 20_000;
        let job = self.compile(&format!("SELECT {sql} FROM edges")).ok()?;
        let typed = Typed { sql: sql.into(), kind: job.result()?.fields[0].ty.kind.clone() };
        if let Ok(printed) = interpret(&job) {
            return (printed.len() <= MOST_PRINTED).then_some((typed, Vec::new()));
        }
        let alone = |row: &String| {
            self.folder.write(data::FILE, row);
            interpret(&job).ok().map(|printed| printed.len())
        };
        let sizes: Vec<_> = self.rows.iter().map(alone).collect();
        self.folder.write(data::FILE, self.rows.concat());
        let failing = (0..sizes.len()).filter(|&id| sizes[id].is_none()).collect();
        (sizes.iter().flatten().sum::<usize>() <= MOST_PRINTED).then_some((typed, failing))
    }

    fn compare(&self, query: &str, executable: &Executable, index: usize) -> Result<(), String> {
        let expected = interpret(&self.compile(query).map_err(|error| error.message)?);
        if expected.is_ok() == query.contains("WHERE") {
            return Err(format!("in this query it differs from the expressions alone: {expected:?}"));
        }
        let jit = self.folder.flinkc(&["run", "-", "--format", "strings"]).run_with_input(self.script(query));
        agrees("the JIT", &jit, &expected)?;
        agrees("generated Rust", &executable.run(index, self.folder.path()), &expected)
    }

    fn script(&self, query: &str) -> String {
        data::declaration(self.folder.path()) + query
    }

    fn compile(&self, query: &str) -> flinkc_plan::Result<JobDescription> {
        Ok(flinkc_driver::compile(&self.script(query), &Default::default())?.jobs.remove(0).description)
    }
}

/// What the job prints.
fn interpret(job: &JobDescription) -> flinkc_core::Result<String> {
    let (mut file, mut printed) = (tempfile::tempfile().unwrap(), String::new());
    let environment = Environment::new(job.zone.as_deref())?;
    let instance = instantiate(job, environment, |id| Interpreter::new(job.kernels[id.0].clone()))?;
    instance.printing(Format::Strings, Box::new(file.try_clone().unwrap())).run(&false.into())?;
    file.rewind().and_then(|()| file.read_to_string(&mut printed)).unwrap();
    Ok(printed)
}

fn agrees(back_end: &str, run: &Outcome, expected: &flinkc_core::Result<String>) -> Result<(), String> {
    match (expected, run.status) {
        (Ok(printed), Some(0)) if *printed == run.stdout => Ok(()),
        (Err(error), Some(1)) if run.stderr.contains(error.message()) => Ok(()),
        (Ok(printed), Some(0)) => {
            let (expected, got) = printed.lines().zip(run.stdout.lines()).find(|(a, b)| a != b).unwrap_or_default();
            Err(format!("\nthe interpreter gives\n{expected}\nand {back_end}\n{got}"))
        }
        _ => Err(format!(
            "\nthe interpreter gives {:?}, and {back_end} {:?}\n{}",
            expected.as_ref().map(|_| "rows"),
            run.status,
            run.stderr
        )),
    }
}
