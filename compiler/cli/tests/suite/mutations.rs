//! Damages the scripts of the conformance cases at random. Each is then compiled or refused, and nothing panics.

use std::panic::catch_unwind;

use fastrand::Rng;
use flinkc_jit::MachineCode;
use regex_automata::meta::Regex;

use crate::conformance::cases;
use crate::support::{Scratch, assert_all_pass, is_full, seeded_rng};

/// Pieces that no case holds, with spaces between them.
const ODDITIES: &str = "' ` \" /* /*+ */ -- ; ( ) [ ] < >> , . * ? $1 @ \\ \0 \u{feff} 😀 `` '' x'f' U&'\\d800' E'\\x' 1e999 .e \
    99999999999999999999 2147483648 -1 0 NULL () ARRAY[] ROW() {d";

#[test]
fn no_damaged_script_causes_a_panic() {
    let folder = Scratch::new();
    let scripts: Vec<String> = cases().map(|case| case.lay_out(&folder)).collect();
    let token = Regex::new(r"'[^']*'|`[^`]*`|--.*\n|\d+\.\d+|\w+|[<>|=]+|\S").unwrap();
    let scripts: Vec<Vec<&str>> =
        scripts.iter().map(|script| token.find_iter(script).map(|found| &script[found.range()]).collect()).collect();

    let (mut rng, count) = (seeded_rng(), if is_full() { 30_000 } else { 1_500 });
    let mutants: Vec<String> = (0..count).map(|_| mutant(&scripts, &mut rng)).collect();
    let mut accepted = 0;
    assert_all_pass(mutants.iter().map(|script| {
        let verdict = catch_unwind(|| is_accepted(script)).map(|is_accepted| accepted += usize::from(is_accepted));
        (&**script, verdict.map_err(|_| "\nthis script causes a panic".into()))
    }));
    assert!(accepted > count / 50, "only {accepted} scripts got past the validator");
}

fn mutant(scripts: &[Vec<&str>], rng: &mut Rng) -> String {
    let (mut tokens, donor) = (rng.choice(scripts).unwrap().clone(), rng.choice(scripts).unwrap());
    let oddities: Vec<_> = ODDITIES.split(' ').collect();
    // Most cases differ only in their last statement.
    let last_statement = tokens[..tokens.len() - 1].iter().rposition(|token| *token == ";").unwrap_or(0);
    let first = if rng.u8(..4) == 0 { 0 } else { last_statement };
    for _ in 0..rng.usize(1..=2) {
        if tokens.len() <= first {
            break;
        }
        let (at, from) = (rng.usize(first..tokens.len()), rng.usize(..donor.len()));
        let end = tokens.len().min(at + rng.usize(1..6));
        match rng.u8(..10) {
            0 => _ = tokens.drain(at..end),
            1 => tokens.truncate(at),
            2 => tokens.swap(at, end - 1),
            3 => _ = tokens.splice(at..at, donor[from..].iter().copied().take(end - at)),
            4 => tokens[at] = rng.choice(&oddities).unwrap(),
            5 | 6 => tokens[at] = alike(tokens[at], donor, rng),
            _ => tokens[at] = alike(tokens[at], &tokens, rng),
        }
    }
    tokens.join(" ")
}

/// A token of the same sort, such as a name for a name, which often leaves the syntax intact.
fn alike<'a>(token: &'a str, tokens: &[&'a str], rng: &mut Rng) -> &'a str {
    let sort =
        |token: &str| token.chars().next().map(|c| [c.is_lowercase(), c.is_uppercase(), c.is_numeric(), c == '\'']);
    rng.choice(tokens.iter().copied().filter(|other| sort(other) == sort(token)).collect::<Vec<_>>()).unwrap_or(token)
}

/// Takes a script through every stage short of running it.
fn is_accepted(script: &str) -> bool {
    match flinkc_driver::compile(script, &Default::default()) {
        Ok(program) => {
            program.jobs.iter().for_each(|job| _ = MachineCode::compile(&job.description).unwrap());
            assert!(flinkc_rustgen::format(flinkc_rustgen::jobs(&program)).contains("JOBS"));
            true
        }
        Err(error) => {
            assert!(error.render("mutant.sql", script, false).starts_with("error: "));
            false
        }
    }
}
