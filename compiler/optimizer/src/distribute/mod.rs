//! Divides a plan among workers, so that it gives the answer that one would.
//!
//! Each operator needs certain rows together, and gets an exchange only if they are not yet. One exchange keeps the
//! order of each key's rows, and a second cannot. So the stateful operators below one that depends on that order all
//! run on the leader.

mod hashed;
mod needs;

use flinkc_connectors::Accepts;
use flinkc_core::row::Layout;
use flinkc_plan::aggregate::TwoPhases;
use flinkc_plan::job::{Job, Target};
use flinkc_plan::logical::WindowShape;
use flinkc_plan::physical::{
    ChangelogMode, Distribution, Home, Operator, PhysicalNode, PhysicalPlan, Route, TimeOperator,
};
use flinkc_plan::tuning::Sampling;
use flinkc_plan::{Expr, Plan, Relation};

use self::hashed::Hashed;
use self::needs::{Need, Sensitivity, upstream};
use crate::estimate::Tables;

/// With at most so many rows in all, workers gain too little to be worth another choice among ties.
const FEW_ROWS: f64 = 20_000.0;

/// How much of the order that one worker would give a stream still has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    /// All, once the rows of all workers are merged.
    Total,
    /// That of the rows on each worker.
    PerWorker,
    Lost,
}

/// What is known of a node's result.
struct Stream {
    home: Home,
    stage: usize,
    hashed: Option<Hashed>,
    order: Order,
    /// Whether a row may have overtaken the retraction of the one that it replaces.
    is_tangled: bool,
}

struct Distributor<'a> {
    plan: &'a PhysicalPlan,
    job: &'a Job,
    tables: &'a mut Tables,
    is_ordered: bool,
    /// The nodes that run on the leader even if they keep nothing, and those that do if they keep anything.
    is_pinned: Vec<bool>,
    is_sequential: Vec<bool>,
    streams: Vec<Stream>,
}

/// Where each node runs.
pub fn distribute(plan: &PhysicalPlan, job: &Job, tables: &mut Tables) -> Vec<Distribution> {
    let (is_ordered, is_sequential) = (job.outputs.iter().any(|(plan, _)| sorts(plan)), vec![false; plan.nodes.len()]);
    let mut distributor =
        Distributor { plan, job, tables, is_ordered, is_pinned: pinned(plan), is_sequential, streams: Vec::new() };
    let mut distributions = Vec::new();
    while distributions.len() < plan.nodes.len() {
        let index = distributions.len();
        if let Some(distribution) = distributor.place(index) {
            distributions.push(distribution);
            continue;
        }
        let below = upstream(plan, &plan.nodes[index].inputs);
        distributor
            .is_sequential
            .iter_mut()
            .zip(below)
            .for_each(|(is_sequential, is_below)| *is_sequential |= is_below);
        distributor.streams.clear();
        distributions.clear();
    }
    distributions
}

/// Whether a query's result has the order of an `ORDER BY`, which the plan may get from any sort below.
fn sorts(plan: &Plan) -> bool {
    match &plan.relation {
        Relation::Sort(sort) if !sort.order.is_empty() => true,
        _ => {
            matches!(&plan.inputs[..], [input] if !matches!(plan.relation, Relation::Aggregate { .. }) && sorts(input))
        }
    }
}

/// The leader makes all watermarks. It can do so from a survey of a chunk only if nothing but filters and projections
/// lead up to them, and the clock must not pass a row that another worker has.
fn pinned(plan: &PhysicalPlan) -> Vec<bool> {
    let consumers = plan.consumer_counts();
    let ends_chain = |node: &PhysicalNode| {
        let mut below = std::iter::successors(Some(node.inputs[0]), |&index| plan.nodes[index].inputs.first().copied());
        below.all(|index| {
            let is_plain = matches!(plan.nodes[index].operator, Operator::Calc { .. } | Operator::Scan { .. });
            is_plain && consumers[index] == 1 && matches!(needs::need(plan, index, 0), Need::Nothing)
        })
    };
    let needs_leader = |&index: &usize| match plan.nodes[index].operator {
        Operator::Time(TimeOperator::AssignWatermarks { .. }) => !ends_chain(&plan.nodes[index]),
        Operator::Time(TimeOperator::ReplaceWatermarks { follows_clock }) => follows_clock,
        _ => false,
    };
    upstream(plan, &(0..plan.nodes.len()).filter(needs_leader).collect::<Vec<_>>())
}

impl Distributor<'_> {
    /// Adds the stream of a node, unless that needs more order than its inputs have.
    fn place(&mut self, index: usize) -> Option<Distribution> {
        let node = &self.plan.nodes[index];
        let need = match needs::need(self.plan, index, self.job.settings.optimizer.broadcast_bytes) {
            Need::Nothing if !self.is_pinned[index] => Need::Nothing,
            _ if self.is_pinned[index] || self.is_sequential[index] => Need::Everything,
            need => need,
        };
        let mut distribution = self.route(node, need);
        let inputs = || node.inputs.iter().map(|&input| &self.streams[input]);
        let stages =
            inputs().zip(&distribution.routes).map(|(input, &route)| input.stage + usize::from(route != Route::Direct));
        distribution.stage = stages.max().unwrap_or(0);
        for (input, route) in inputs().zip(&mut distribution.routes) {
            if *route == Route::Direct && input.stage < distribution.stage {
                *route = Route::Stay;
            }
        }

        let mut stream = self.stream(node, &distribution);
        let sensitivity = needs::sensitivity(self.plan, index, self.is_ordered);
        if stream.order == Order::Lost
            && (sensitivity == Sensitivity::Full || sensitivity == Sensitivity::Slight && self.has_few_rows())
        {
            return None;
        }
        match &node.operator {
            Operator::Sink(target) if distribution.home == Home::Leader => {
                self.keep_updates_whole(node, target, &mut distribution)?
            }
            Operator::Sort { .. } | Operator::Time(TimeOperator::SortByTime { .. }) => {
                stream.order = if distribution.home == Home::Leader { Order::Total } else { Order::PerWorker };
            }
            Operator::HashAggregate { .. } if distribution.home == Home::Anywhere => stream.order = Order::Lost,
            _ if self.pre_aggregates(node) && matches!(distribution.routes[0], Route::ByKey | Route::Gather) => {
                distribution.routes[0] = Route::Combine;
            }
            _ => {}
        }
        self.streams.push(stream);
        Some(distribution)
    }

    /// The home of a node and the routes to it, apart from stages.
    fn route(&self, node: &PhysicalNode, need: Need) -> Distribution {
        let inputs: Vec<&Stream> = node.inputs.iter().map(|&input| &self.streams[input]).collect();
        let placed = |home, route: &dyn Fn(usize, &Stream) -> Route| Distribution {
            home,
            stage: 0,
            routes: inputs.iter().enumerate().map(|(port, input)| route(port, input)).collect(),
            keys: vec![Vec::new(); inputs.len()],
            key_fields: Vec::new(),
        };
        let stay = |input: &Stream| if input.home.is_spread() { Route::Direct } else { Route::Stay };
        let is_leaders = |input: &Stream| input.home == Home::Leader;
        match need {
            Need::Nothing if inputs.len() <= 1 && inputs.iter().all(|input| input.home == Home::Reader) => {
                placed(Home::Reader, &|_, _| Route::Direct)
            }
            Need::Nothing | Need::Rounds if !inputs.iter().all(|input| is_leaders(input)) => {
                placed(Home::Anywhere, &|_, input| stay(input))
            }
            Need::Whole(side) if !is_leaders(inputs[side.other() as usize]) => {
                placed(Home::Anywhere, &|port, input| {
                    if port == side as usize { Route::Broadcast } else { stay(input) }
                })
            }
            Need::Key(keys, usable) => {
                let inherited =
                    inputs.iter().zip(&keys).find_map(|(input, key)| input.hashed.as_ref()?.within(key, &usable));
                let (positions, layout) =
                    (inherited.unwrap_or(usable), Layout::new(keys[0].iter().map(|it| it.ty.repr())));
                let keys: Vec<Vec<Expr>> =
                    keys.iter().map(|key| positions.iter().map(|&at| key[at].clone()).collect()).collect();
                let is_there = |port: usize, input: &Stream| input.hashed.as_ref().is_some_and(|it| it.is(&keys[port]));
                let routed = placed(Home::Keyed, &|port, input| {
                    if is_there(port, input) { Route::Direct } else { Route::ByKey }
                });
                Distribution { keys, key_fields: positions.iter().map(|&at| layout.slot(at)).collect(), ..routed }
            }
            _ => placed(Home::Leader, &|_, input| if is_leaders(input) { Route::Direct } else { Route::Gather }),
        }
    }

    fn stream(
        &self,
        node: &PhysicalNode,
        &Distribution { home, stage, ref routes, ref keys, .. }: &Distribution,
    ) -> Stream {
        let (mut order, mut is_tangled, mut hashed) =
            (if home == Home::Keyed { Order::PerWorker } else { Order::Total }, false, Vec::new());
        for (port, &input) in node.inputs.iter().enumerate() {
            let (stream, moves) = (&self.streams[input], !matches!(routes[port], Route::Direct | Route::Stay));
            order = order.max(if moves && stream.order != Order::Total { Order::Lost } else { stream.order });
            let splits_updates = || self.plan.nodes[input].keys.iter().any(|key| !self.keeps_together(input, key));
            is_tangled |= stream.is_tangled || moves && self.plan.nodes[input].updates() && splits_updates();
            hashed.push(match routes[port] {
                Route::ByKey => Some(Hashed::by(&keys[port])),
                _ => stream.hashed.clone().filter(|_| !moves),
            });
        }
        // These make their own keys, and emit the changes of each in order.
        let has_own_key = matches!(
            node.operator,
            Operator::GroupAggregate { .. } | Operator::Normalize(_) | Operator::MaterializeUpserts(_)
        );
        // After a restore, the leader has the rows that were waiting for a broadcast table.
        let is_lookup = home == Home::Anywhere && matches!(node.operator, Operator::Time(TimeOperator::LookupJoin(_)));
        let hashed = Hashed::after(self.plan, node, &hashed).filter(|_| home.is_spread() && !is_lookup);
        Stream { home, stage, hashed, order, is_tangled: is_tangled && !has_own_key }
    }

    /// Whether the changes of a node that agree in these columns stay in order when they leave their workers.
    fn keeps_together(&self, index: usize, columns: &[usize]) -> bool {
        let Stream { home, hashed, order, .. } = &self.streams[index];
        *order == Order::Total || *home == Home::Leader || hashed.as_ref().is_some_and(|it| it.follows_from(columns))
    }

    /// Sees to it that a sink gets the changes of each key in order, unless that takes more order below.
    fn keep_updates_whole(&self, node: &PhysicalNode, target: &Target, distribution: &mut Distribution) -> Option<()> {
        let (index, input) = (node.inputs[0], &self.plan.nodes[node.inputs[0]]);
        let primary_key = if let Target::Table(sink) = target { &sink.table.primary_key[..] } else { &[] };
        let is_sinks =
            |key: &&Vec<usize>| primary_key.is_empty() || key.iter().all(|column| primary_key.contains(column));
        let (keys, is_tangled) = (Vec::from_iter(input.keys.iter().filter(is_sinks)), self.streams[index].is_tangled);
        let takes_upserts = matches!(target, Target::Table(sink) if sink.accepts == Accepts::Upserts);
        if !input.updates() || self.streams[index].order == Order::Total {
            return Some(());
        }
        match &keys[..] {
            [] => (primary_key.is_empty() || !takes_upserts).then_some(()),
            _ if !is_tangled && keys.iter().all(|key| self.keeps_together(index, key)) => Some(()),
            [key, others @ ..] if input.changelog == ChangelogMode::Retractions => {
                // Several keys hold only if all retractions come first, and so no two changes make an update.
                let key = if others.is_empty() || !primary_key.is_empty() { &key[..] } else { &[] };
                distribution.keys[0] = key.iter().map(|&at| Expr::column(at, input.columns[at].ty.clone())).collect();
                distribution.key_fields =
                    Layout::new(distribution.keys[0].iter().map(|it| it.ty.repr())).slots().into();
                (distribution.routes[0], distribution.stage) = (Route::Settle, self.streams[index].stage + 1);
                Some(())
            }
            _ => None,
        }
    }

    /// Windows always may. A running aggregation skips results by it, so as in Flink the script must allow that.
    fn pre_aggregates(&self, node: &PhysicalNode) -> bool {
        let (settings, two_phases) = (&self.job.settings, self.job.settings.optimizer.two_phases);
        let calls = match &node.operator {
            Operator::Time(TimeOperator::FusedAggregate { calls, windows, .. })
                if matches!(windows.shape, WindowShape::Grid(_)) =>
            {
                calls
            }
            Operator::GroupAggregate { calls, .. } if settings.changelog.mini_batch || two_phases == Some(true) => {
                calls
            }
            _ => return false,
        };
        two_phases != Some(false)
            && !self.plan.nodes[node.inputs[0]].updates()
            && TwoPhases::of(calls, 0).is_some()
            && needs::of_calls(calls, false) == Sensitivity::None
    }

    fn has_few_rows(&mut self) -> bool {
        let may_look = self.tables.sampling != Sampling::Never && !self.job.settings.is_durable();
        let rows = self.plan.nodes.iter().map(|node| match &node.operator {
            Operator::Scan { source, .. } => self.tables.scan(source, &[], 0, may_look && source.traits.bounded).rows,
            _ => 0.0,
        });
        rows.sum::<f64>() <= FEW_ROWS
    }
}
