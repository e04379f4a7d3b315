//! The `flinkc` command.

use flinkc_connectors::console;
use flinkc_core::Environment;

fn main() -> std::process::ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    let script =
        if arguments[2] == "-e" { arguments[3].clone() } else { std::fs::read_to_string(&arguments[2]).unwrap() };
    let format: console::Format =
        arguments.iter().position(|a| a == "--format").map_or("table", |at| &arguments[at + 1]).parse().unwrap();
    let program = match flinkc_driver::compile(&script, &Default::default()) {
        Ok(program) => program,
        Err(error) => {
            eprintln!("{}", error.render(&arguments[2], &script, false));
            return 1.into();
        }
    };
    program.notes.iter().for_each(|note| eprintln!("note: {note}"));
    let ran = program.jobs.iter().try_for_each(|job| {
        if arguments[1] == "explain" {
            print!("{}", job.plan);
            job.description.kernels.iter().for_each(|set| print!("{set}"));
            return Ok(());
        }
        flinkc_jit::start(&job.description, Environment::new(job.description.zone.as_deref())?)?
            .run(format, Box::new(std::io::stdout()))
    });
    match ran {
        Err(error) if !error.is_closed_output() => {
            eprintln!("error: {error}");
            1.into()
        }
        _ => 0.into(),
    }
}
