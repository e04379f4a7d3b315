//! The plans of a job as one graph, in which equal sub-plans are one node.

use std::collections::HashMap;

use flinkc_core::DataType;
use flinkc_plan::{Expr, Plan, Relation, Span};

/// Each node comes after its inputs.
#[derive(Default)]
pub struct Dag {
    pub nodes: Vec<DagNode>,
    /// The node of each plan.
    pub roots: Vec<usize>,
}

pub struct DagNode {
    /// The first of the equal sub-plans.
    pub plan: Plan,
    pub inputs: Vec<usize>,
    /// How many inputs and roots it is.
    pub uses: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    relation: &'a Relation,
    inputs: Vec<usize>,
    types: Vec<&'a DataType>,
    /// Two clauses that call `UUID()` do not compute the same, however alike they read.
    volatile_clause: Option<Span>,
}

impl Dag {
    pub fn new(plans: &[Plan]) -> Self {
        let (mut dag, mut known) = (Self::default(), HashMap::new());
        for plan in plans {
            let root = dag.add(plan, &mut known);
            dag.nodes[root].uses += 1;
            dag.roots.push(root);
        }
        dag
    }

    fn add<'a>(&mut self, plan: &'a Plan, known: &mut HashMap<Identity<'a>, usize>) -> usize {
        let inputs: Vec<usize> = plan.inputs.iter().map(|input| self.add(input, known)).collect();
        let identity = Identity {
            relation: &plan.relation,
            inputs: inputs.clone(),
            types: plan.columns.iter().map(|column| &column.ty).collect(),
            volatile_clause: plan.relation.expressions().iter().any(Expr::is_volatile).then_some(plan.span),
        };
        *known.entry(identity).or_insert_with(|| {
            inputs.iter().for_each(|&input| self.nodes[input].uses += 1);
            self.nodes.push(DagNode { plan: plan.clone(), inputs, uses: 0 });
            self.nodes.len() - 1
        })
    }

    /// Makes new plans from the bottom up. `build` gets the number of a node and its new inputs.
    pub fn rebuild(&self, mut build: impl FnMut(usize, Vec<Plan>) -> Plan) -> Vec<Plan> {
        let mut built: Vec<Plan> = Vec::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter().enumerate() {
            built.push(build(id, node.inputs.iter().map(|&input| built[input].clone()).collect()));
        }
        self.roots.iter().map(|&root| built[root].clone()).collect()
    }

    /// For each node, whether it or an operator below it passes the test.
    pub fn holding(&self, test: impl Fn(&Relation) -> bool) -> Vec<bool> {
        let mut holds: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            holds.push(node.inputs.iter().any(|&input| holds[input]) || test(&node.plan.relation));
        }
        holds
    }

    pub fn relations(&self) -> impl Iterator<Item = &Relation> {
        self.nodes.iter().map(|node| &node.plan.relation)
    }
}
