//! A shortcut for the usual extraction pattern: a row of literals, classes and groups, such as `id=(\d+)-(\w+)`.
//!
//! It follows only the path that Java prefers, on which each repetition takes all it can. If that path matches, it is
//! Java's match, found several times faster than an automaton captures. If not, an automaton may have to decide.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::matcher::Found;

pub struct Greedy(Vec<Step>);

/// The preferred path failed, but another might not.
pub struct Undecided;

enum Step {
    Literal(Box<[u8]>),
    TextStart,
    TextEnd,
    /// From `least` to `most` characters of a class, whose ASCII members are flagged.
    Run {
        members: Box<[bool; 256]>,
        least: usize,
        most: usize,
    },
    Open(usize),
    Close(usize),
    FirstOf(Vec<Vec<Step>>),
}

#[derive(Clone, Copy)]
struct Path {
    at: usize,
    opened: usize,
    captured: Option<(usize, usize)>,
}

struct Walk<'t> {
    text: &'t [u8],
    group: usize,
    /// Whether a choice has been made that a failure would have to reconsider.
    has_choice: bool,
}

impl Greedy {
    /// The shortcut for a pattern, if it repeats nothing but single classes, and those greedily.
    pub fn of(hir: &Hir) -> Option<Self> {
        let mut steps = vec![Step::Open(0)];
        compile(hir, &mut steps)?;
        steps.push(Step::Close(0));
        Some(Self(steps))
    }

    /// The match that starts at the offset `start`, if there is one.
    #[inline]
    pub fn match_at(&self, text: &str, start: usize, group: usize) -> Result<Option<Found>, Undecided> {
        let mut walk = Walk { text: text.as_bytes(), group, has_choice: false };
        match walk.follow(&self.0, Path { at: start, opened: start, captured: None }) {
            Some(path) => Ok(Some(Found { whole: start..path.at, group: path.captured.map(|(from, to)| from..to) })),
            None if walk.has_choice => Err(Undecided),
            None => Ok(None),
        }
    }
}

impl Walk<'_> {
    fn follow(&mut self, steps: &[Step], mut path: Path) -> Option<Path> {
        for step in steps {
            let rest = &self.text[path.at..];
            match step {
                Step::Literal(literal) if rest.first() == literal.first() && rest.starts_with(literal) => {
                    path.at += literal.len();
                }
                Step::TextStart if path.at == 0 => {}
                Step::TextEnd if rest.is_empty() => {}
                Step::Literal(_) | Step::TextStart | Step::TextEnd => return None,
                Step::Run { members, least, most } => {
                    let taken = rest.iter().take(*most).take_while(|&&byte| members[usize::from(byte)]).count();
                    let beyond_ascii = taken < *most && rest.get(taken).is_some_and(|byte| !byte.is_ascii());
                    self.has_choice |= beyond_ascii || taken > *least;
                    if beyond_ascii || taken < *least {
                        return None;
                    }
                    path.at += taken;
                }
                Step::Open(group) if *group == self.group => path.opened = path.at,
                Step::Close(group) if *group == self.group => path.captured = Some((path.opened, path.at)),
                Step::Open(_) | Step::Close(_) => {}
                Step::FirstOf(alternatives) => path = self.first_of(alternatives, path)?,
            }
        }
        Some(path)
    }

    fn first_of(&mut self, alternatives: &[Vec<Step>], path: Path) -> Option<Path> {
        let had_choice = std::mem::take(&mut self.has_choice);
        let mut untried = alternatives.iter();
        let mut followed = None;
        // An alternative may be passed over only if it cannot match by any path.
        while followed.is_none()
            && !self.has_choice
            && let Some(steps) = untried.next()
        {
            followed = self.follow(steps, path);
        }
        self.has_choice |= had_choice || untried.len() > 0;
        followed
    }
}

fn compile(hir: &Hir, steps: &mut Vec<Step>) -> Option<()> {
    match hir.kind() {
        HirKind::Empty => {}
        HirKind::Literal(literal) => steps.push(Step::Literal(literal.0.clone())),
        HirKind::Look(Look::Start) => steps.push(Step::TextStart),
        HirKind::Look(Look::End) => steps.push(Step::TextEnd),
        HirKind::Class(_) => steps.push(Step::Run { members: members(hir)?, least: 1, most: 1 }),
        HirKind::Repetition(repetition) if repetition.greedy => steps.push(Step::Run {
            members: members(&repetition.sub)?,
            least: repetition.min as usize,
            most: repetition.max.map_or(usize::MAX, |most| most as usize),
        }),
        HirKind::Capture(capture) => {
            steps.push(Step::Open(capture.index as usize));
            compile(&capture.sub, steps)?;
            steps.push(Step::Close(capture.index as usize));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| compile(part, steps))?,
        HirKind::Alternation(alternatives) => {
            let compiled = alternatives.iter().map(|alternative| {
                let mut steps = Vec::new();
                compile(alternative, &mut steps).map(|()| steps)
            });
            steps.push(Step::FirstOf(compiled.collect::<Option<_>>()?));
        }
        HirKind::Look(_) | HirKind::Repetition(_) => return None,
    }
    Some(())
}

/// The ASCII members of a class or of a single character.
fn members(hir: &Hir) -> Option<Box<[bool; 256]>> {
    let mut members = Box::new([false; 256]);
    match hir.kind() {
        HirKind::Literal(literal) if literal.0.len() == 1 => members[usize::from(literal.0[0])] = true,
        HirKind::Class(Class::Unicode(class)) => {
            let ascii = class.iter().flat_map(|range| range.start()..=range.end().min('\x7F'));
            ascii.for_each(|c| members[c as usize] = true);
        }
        _ => return None,
    }
    Some(members)
}
