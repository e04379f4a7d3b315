//! Which worker decodes which chunk. One that has other work asks for few, so the load evens out by itself.

use flinkc_core::job::{NodeId, Survey};

use crate::letter::{Order, Ticket};

/// How many chunks a worker has yet to decode, at most.
const QUEUE: usize = 2;

pub struct ReadAhead {
    workers: usize,
    next_ticket: Ticket,
    assignments: Vec<Assignment>,
}

pub struct Assignment {
    pub ticket: Ticket,
    pub worker: usize,
    source: NodeId,
    chunk: Vec<u8>,
    /// The worker's report.
    pub survey: Option<Option<Survey>>,
}

impl ReadAhead {
    pub fn new(workers: usize) -> Self {
        Self { workers, next_ticket: 0, assignments: Vec::new() }
    }

    /// How many chunks of one source may wait for their turn.
    pub fn reach(&self) -> usize {
        4 * self.workers
    }

    /// Returns the orders, each with its worker, that fit the assignments of a source to its upcoming chunks.
    pub fn plan(&mut self, source: NodeId, upcoming: &[Vec<u8>]) -> Vec<(usize, Order)> {
        let stale = self.assignments.extract_if(.., |it| it.source == source && !upcoming.contains(&it.chunk));
        let mut orders: Vec<_> = stale.map(|stale| (stale.worker, Order::Discard(stale.ticket))).collect();
        let mut queues = vec![0; self.workers];
        self.assignments.iter().filter(|it| it.survey.is_none()).for_each(|it| queues[it.worker] += 1);
        // The leader reads the first at once, unless someone has started on it.
        for chunk in upcoming.iter().skip(1) {
            let Some(worker) = (0..self.workers).rev().min_by_key(|&it| queues[it]).filter(|&it| queues[it] < QUEUE)
            else {
                break;
            };
            if self.position(source, chunk).is_none() {
                let (ticket, chunk) = (self.next_ticket, chunk.clone());
                orders.push((worker, Order::Decode(ticket, source, chunk.clone())));
                self.assignments.push(Assignment { ticket, worker, source, chunk, survey: None });
                (self.next_ticket, queues[worker]) = (ticket + 1, queues[worker] + 1);
            }
        }
        orders
    }

    pub fn note(&mut self, ticket: Ticket, survey: Option<Survey>) {
        if let Some(assignment) = self.assignments.iter_mut().find(|it| it.ticket == ticket) {
            assignment.survey = Some(survey);
        }
    }

    /// Whether another worker is still to report on a chunk.
    pub fn is_awaited(&self, source: NodeId, chunk: &[u8]) -> bool {
        self.position(source, chunk)
            .is_some_and(|at| self.assignments[at].worker != 0 && self.assignments[at].survey.is_none())
    }

    pub fn take(&mut self, source: NodeId, chunk: &[u8]) -> Option<Assignment> {
        self.position(source, chunk).map(|position| self.assignments.remove(position))
    }

    fn position(&self, source: NodeId, chunk: &[u8]) -> Option<usize> {
        self.assignments.iter().position(|it| it.source == source && it.chunk == chunk)
    }
}
