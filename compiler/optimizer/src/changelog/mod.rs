//! Works out which kinds of change each operator emits, and adds the operators that convert between them.
//!
//! Whether a stream updates at all, and what its keys are, follows from the sources upward. Whether its updates need
//! a `-U` follows from the sinks downward.

mod determinism;
mod keys;
mod sources;
mod update_before;

use flinkc_connectors::Accepts;
use flinkc_plan::job::{Settings, Sink, Target};
use flinkc_plan::logical::{JoinKind, Rank, RankFunction, Side, Window};
use flinkc_plan::physical::{ChangelogMode, Hold, Operator, PhysicalNode, PhysicalPlan, TimeOperator};
use flinkc_plan::{Diagnostic, Expr, Result, Span};
pub use sources::normalize_sources;

use self::determinism::Unstable;

/// Fills in each node's changelog mode and keys, or refuses a plan whose changes would go wrong.
pub fn infer(plan: &mut PhysicalPlan, settings: &Settings) -> Result<()> {
    let (mut inference, mut moved) =
        (Inference { settings, plan: PhysicalPlan::default(), facts: Vec::new() }, Vec::new());
    let gives_history = gives_history(plan);
    for (mut node, gives_history) in std::mem::take(&mut plan.nodes).into_iter().zip(gives_history) {
        node.inputs.iter_mut().for_each(|input| *input = moved[*input]);
        moved.push(inference.adapt(node, gives_history)?);
    }
    *plan = inference.plan;
    update_before::infer(plan);
    Ok(())
}

/// For each node, whether its changes are needed even in batch mode: as upserts to normalize, or as versions.
fn gives_history(plan: &PhysicalPlan) -> Vec<bool> {
    let mut is_needed = vec![false; plan.nodes.len()];
    for (index, node) in plan.nodes.iter().enumerate().rev() {
        match node.operator {
            Operator::Normalize(_) => is_needed[node.inputs[0]] = true,
            Operator::Time(TimeOperator::TemporalJoin { .. }) => is_needed[node.inputs[1]] = true,
            Operator::Calc { .. } | Operator::Time(TimeOperator::ReplaceWatermarks { .. }) => {
                is_needed[node.inputs[0]] |= is_needed[index];
            }
            _ => {}
        }
    }
    is_needed
}

/// The plan so far, in which every node that updates has all four kinds of change.
struct Inference<'a> {
    settings: &'a Settings,
    plan: PhysicalPlan,
    facts: Vec<Facts>,
}

/// What is known of a node's stream.
#[derive(Clone, Default)]
struct Facts {
    /// The first clause on the way here that updates, and how.
    updates: Option<(Span, &'static str)>,
    /// A table on the way here that never ends.
    endless: Option<Span>,
    unstable: Vec<Unstable>,
}

impl Inference<'_> {
    /// Adds a node between whatever its inputs and its result need, and returns the last of these.
    fn adapt(&mut self, mut node: PhysicalNode, gives_history: bool) -> Result<usize> {
        match node.operator.clone() {
            Operator::Sink(_) if self.settings.batch => node.inputs[0] = self.settle(node.inputs[0], node.span)?,
            Operator::Sink(target) => node.inputs[0] = self.fit_target(node.inputs[0], &target)?,
            Operator::Limit { offset, count } if self.facts[node.inputs[0]].updates.is_some() => {
                let (first, last) =
                    (offset.saturating_add(1), count.map_or(u64::MAX, |count| offset.saturating_add(count)));
                let (window, function) = (Window::default(), RankFunction::RowNumber);
                node.operator = Operator::TopN(Rank { window, function, first, last, numbered: false });
            }
            Operator::Time(TimeOperator::LookupJoin(_)) => node.inputs[1] = self.settle(node.inputs[1], node.span)?,
            Operator::Time(TimeOperator::TemporalJoin { join, .. }) => {
                let joined_on: Vec<usize> = join.key_of(Side::Right).iter().filter_map(Expr::as_column).collect();
                if !self.plan.nodes[node.inputs[1]].keys.iter().any(|key| keys::is_subset(key, &joined_on)) {
                    return Err(Diagnostic::new(node.span, "a temporal join must compare the whole key of its right table")
                        .help("give that table a PRIMARY KEY, or keep the latest row of each key in a view, and join on that key"));
                }
            }
            operator if operator.is_batch() => {
                node.inputs = node.inputs.iter().map(|&input| self.settle(input, node.span)).collect::<Result<_>>()?;
            }
            _ => {}
        }
        let (keeps_state, span) = (keeps_state(&node.operator), node.span);
        let index = self.add(node)?;
        if self.settings.batch {
            return if gives_history { Ok(index) } else { self.settle(index, span) };
        }
        match self.mini_batch(span)? {
            Some(hold) if keeps_state && self.plan.nodes[index].updates() => self.then(index, Operator::Coalesce(hold)),
            _ => Ok(index),
        }
    }

    fn add(&mut self, mut node: PhysicalNode) -> Result<usize> {
        let inputs = || node.inputs.iter().map(|&input| &self.facts[input]);
        let inherited = passed_updates(&node.operator, inputs().map(|input| input.updates));
        let updates = inherited.or(own_updates(&node.operator).map(|how| (node.span, how)));
        let endless = match &node.operator {
            Operator::Scan { source, .. } if source.traits.bounded => None,
            Operator::Scan { .. } => Some(node.span),
            Operator::Limit { count: Some(_), .. } => None,
            _ => inputs().find_map(|input| input.endless),
        };
        node.changelog = if updates.is_some() { ChangelogMode::Retractions } else { ChangelogMode::Inserts };
        let unstable: Vec<Unstable> = inputs().flat_map(|input| input.unstable.iter().cloned()).collect();
        let unstable = determinism::trace(&self.plan, &node, unstable)?;

        node.keys = keys::of(&self.plan, &node);
        self.plan.nodes.push(node);
        self.facts.push(Facts { updates, endless, unstable });
        Ok(self.facts.len() - 1)
    }

    /// Adds an operator that keeps the columns of its input.
    fn then(&mut self, input: usize, operator: Operator) -> Result<usize> {
        let below = &self.plan.nodes[input];
        self.add(PhysicalNode::new(operator, vec![input], below.columns.clone(), below.span))
    }

    /// The final rows of a stream, for the clause at `span`.
    fn settle(&mut self, input: usize, span: Span) -> Result<usize> {
        match &self.facts[input] {
            &Facts { endless: Some(table), .. } => Err(self.never_ends(table, span)),
            Facts { updates: Some(_), .. } => {
                let input = self.stabilize(input, span)?;
                self.then(input, Operator::Coalesce(Hold::UntilEnd))
            }
            _ => Ok(input),
        }
    }

    /// A stream whose retractions repeat the values that were emitted, for the clause at `span`.
    fn stabilize(&mut self, input: usize, span: Span) -> Result<usize> {
        match (self.facts[input].unstable.first(), self.plan.nodes[input].keys.first()) {
            (None, _) => Ok(input),
            (Some(_), Some(key)) => self.then(input, Operator::Normalize(key.clone())),
            (Some(unstable), None) => Err(unstable.error(span)),
        }
    }

    fn fit_target(&mut self, input: usize, target: &Target) -> Result<usize> {
        let Some(cause) = self.facts[input].updates else { return Ok(input) };
        let Target::Table(sink) = target else { return self.stabilize(input, self.plan.nodes[input].span) };
        let primary_key = &sink.table.primary_key;
        match sink.accepts {
            Accepts::Inserts => Err(append_only(sink, cause)),
            Accepts::Retractions => self.stabilize(input, sink.span),
            Accepts::Upserts if primary_key.is_empty() => Ok(input),
            Accepts::Upserts => {
                let is_unique = self.plan.nodes[input].keys.iter().any(|key| keys::is_subset(key, primary_key));
                let moves_rows =
                    self.facts[input].unstable.iter().any(|unstable| primary_key.contains(&unstable.column));
                let materializes = self.settings.changelog.materialize_upserts.unwrap_or(!is_unique);
                let input = if materializes || moves_rows { self.stabilize(input, sink.span)? } else { input };
                if materializes {
                    self.then(input, Operator::MaterializeUpserts(primary_key.clone()))
                } else {
                    Ok(input)
                }
            }
        }
    }

    fn mini_batch(&self, span: Span) -> Result<Option<Hold>> {
        let settings = self.settings.changelog;
        match (settings.mini_batch, settings.mini_batch_size, settings.mini_batch_millis) {
            (false, ..) => Ok(None),
            (true, Some(changes @ 1..), Some(millis @ 1..)) => Ok(Some(Hold::MiniBatch { changes, millis })),
            _ => Err(Diagnostic::new(span, "mini-batches are enabled, and lack a size or a latency above 0")
                .help("SET 'table.exec.mini-batch.size' = '5000' and 'table.exec.mini-batch.allow-latency' = '1 s'")),
        }
    }

    fn never_ends(&self, table: Span, clause: Span) -> Diagnostic {
        if self.settings.batch {
            return Diagnostic::new(table, "batch mode needs inputs that end, and this table never does")
                .help("bound the table with its connector's options, or SET 'execution.runtime-mode' = 'streaming'");
        }
        Diagnostic::new(clause, "this needs all of its input, which never ends")
            .label(table, "this table is unbounded")
            .help("add a LIMIT to keep the first rows up to date, or bound the table with its connector's options")
    }
}

fn keeps_state(operator: &Operator) -> bool {
    matches!(
        operator,
        Operator::GroupAggregate { .. }
            | Operator::StreamJoin(_)
            | Operator::TopN(_)
            | Operator::StreamOver(_)
            | Operator::Normalize(_)
    )
}

/// The first of its inputs' causes of updates that shows in an operator's result.
pub fn passed_updates<T>(operator: &Operator, mut inputs: impl Iterator<Item = Option<T>>) -> Option<T> {
    match operator {
        Operator::Coalesce(Hold::UntilEnd)
        | Operator::Time(TimeOperator::WindowAggregate { .. } | TimeOperator::Process(_)) => None,
        Operator::Time(TimeOperator::TemporalJoin { .. } | TimeOperator::LookupJoin(_)) => inputs.next()?,
        _ if operator.is_batch() => None,
        _ => inputs.flatten().next(),
    }
}

/// How an operator takes rows back even if its input never does.
pub fn own_updates(operator: &Operator) -> Option<&'static str> {
    match operator {
        Operator::Scan { source, .. } if source.traits.updating => Some("this table has updates and deletes"),
        Operator::GroupAggregate { calls, .. } if !calls.is_empty() => {
            Some("this updates a group's row whenever the group changes")
        }
        Operator::StreamJoin(join) if !matches!(join.kind, JoinKind::Inner | JoinKind::Semi) => {
            Some("this takes back a row without a match when its first match arrives")
        }
        Operator::Time(TimeOperator::WindowAggregate { firing, .. }) if firing.updates() => {
            Some("the options of 'table.exec.emit' make this update a window's row")
        }
        Operator::StreamOver(_) => Some("this is in no order of time, so it updates a row whenever its frame changes"),
        Operator::TopN(Rank { window, .. }) if !window.order.is_empty() || window.latest_first => {
            Some("this takes back a row when a better one arrives")
        }
        _ => None,
    }
}

fn append_only(sink: &Sink, (cause, how): (Span, &str)) -> Diagnostic {
    Diagnostic::new(cause, format!("the query updates its result, and `{}` can only append", sink.table.name))
        .label(cause, how)
        .label(sink.span, "this table takes only inserts")
        .help("write to a table that takes updates, such as one with 'format' = 'debezium-json'; or, if the input ends, SET 'execution.runtime-mode' = 'batch'")
}
