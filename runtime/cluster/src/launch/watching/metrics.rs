//! A job's figures in Prometheus's text format. Names are those of Flink's reporter, for which all are gauges.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::time::{Duration, Instant};

use flinkc_core::watch::{CheckpointFigures, Figures, Load, NodeFigures, Role, Watch};

/// The time that a metric "per second" is an average of, at least.
const WINDOW: Duration = Duration::from_secs(1);

const JOB: &str = "flink_jobmanager_job";
const TASK: &str = "flink_taskmanager_job_task";
const OPERATOR: &str = "flink_taskmanager_job_task_operator";

type OfNode = fn(Role, &NodeFigures) -> Option<i128>;
const OF_NODES: [(&str, &str, OfNode); 6] = [
    ("numRecordsIn", "Changes that an operator has got", |_, node| Some(node.rows_in.into())),
    ("numRecordsOut", "Changes that an operator has passed on", |_, node| Some(node.rows_out.into())),
    ("numRecordsInErrors", "Bad rows of a table", |role, node| (role == Role::Scan).then_some(node.bad_rows.into())),
    ("numLateRecordsDropped", "Rows dropped for being late", |_, node| node.late_rows.map(Into::into)),
    ("currentInputWatermark", "Milliseconds since 1970", |role, node| {
        node.watermark.filter(|_| role != Role::Scan).map(Into::into)
    }),
    ("stateSize", "Bytes of state", |role, node| (role == Role::Operator).then_some(node.state_bytes.into())),
];

type OfLoad = fn(&Load) -> Duration;
const OF_LOADS: [(&str, &str, &str, OfLoad); 3] = [
    ("busyTimeMsPerSecond", "accumulateBusyTimeMs", "at work", |load| load.busy),
    ("idleTimeMsPerSecond", "accumulateIdleTimeMs", "waiting for rows", |load| load.idle),
    ("backPressuredTimeMsPerSecond", "accumulateBackPressuredTimeMs", "in sinks or held back", |load| {
        load.back_pressured
    }),
];

/// The metrics of one job.
#[derive(Default)]
pub struct Metrics {
    watch: Watch,
    sampled_at: Option<Instant>,
    /// Each worker's load at the latest sample, after that at the one before.
    samples: [BTreeMap<usize, Load>; 2],
}

impl Metrics {
    pub fn of(watch: &Watch) -> Self {
        Self { watch: watch.clone(), ..Self::default() }
    }

    /// Moves the window on, if it is time.
    pub fn sample(&mut self) {
        if self.sampled_at.is_none_or(|then| then.elapsed() >= WINDOW) {
            self.samples = [std::mem::take(&mut self.samples[1]), self.watch.figures().loads()];
            self.sampled_at = Some(Instant::now());
        }
    }

    pub fn render(&self) -> String {
        let figures = self.watch.figures().clone();
        let mut page = Page { text: String::new(), job: escaped(&figures.outline.name) };
        if !figures.outline.nodes.is_empty() {
            page.add_job(&figures);
            page.add_loads(&figures.loads(), &self.samples[0]);
            page.add_nodes(&figures);
        }
        page.text
    }
}

struct Page {
    text: String,
    job: String,
}

impl Page {
    fn add_job(&mut self, figures: &Figures) {
        let CheckpointFigures { completed, failed, last } = figures.checkpoints;
        for (name, help, value) in [
            ("numRestarts", "Restarts after a failure", Some(figures.restarts)),
            ("numberOfCompletedCheckpoints", "Checkpoints that are complete", Some(completed)),
            ("numberOfFailedCheckpoints", "Checkpoints that have failed", Some(failed)),
            ("lastCheckpointDuration", "Milliseconds", last.map(|last| last.duration.as_millis() as u64)),
            ("lastCheckpointSize", "Bytes that it wrote", last.map(|last| last.bytes)),
            ("lastCheckpointFullSize", "Bytes that it needs", last.map(|last| last.full_bytes)),
        ] {
            self.add(JOB, name, help, value.map(|value| (String::new(), value)));
        }
    }

    fn add_loads(&mut self, loads: &BTreeMap<usize, Load>, earlier: &BTreeMap<usize, Load>) {
        let label = |worker: &usize| format!(",subtask_index=\"{worker}\"");
        for (rate, sum, doing, part) in OF_LOADS {
            let per_second = |(worker, load): (&usize, &Load)| {
                let earlier = earlier.get(worker).copied().unwrap_or_default();
                let since = |part: OfLoad| part(load).saturating_sub(part(&earlier)).as_secs_f64();
                let window: f64 = OF_LOADS.iter().map(|&(.., part)| since(part)).sum();
                (label(worker), (1000.0 * since(part) / window.max(f64::MIN_POSITIVE)).round())
            };
            self.add(TASK, rate, &format!("Milliseconds {doing}, of each second"), loads.iter().map(per_second));
            let sums = loads.iter().map(|(worker, load)| (label(worker), part(load).as_millis()));
            self.add(TASK, sum, &format!("Milliseconds {doing}, in all"), sums);
        }
    }

    fn add_nodes(&mut self, Figures { workers, outline, .. }: &Figures) {
        for (name, help, value) in OF_NODES {
            let samples = workers.iter().flat_map(|(worker, nodes)| {
                nodes.iter().zip(&outline.nodes).enumerate().filter_map(move |(id, (node, (role, name)))| {
                    let name = escaped(name);
                    let labels = format!(",operator_id=\"{id}\",operator_name=\"{name}\",subtask_index=\"{worker}\"");
                    Some((labels, value(*role, node)?))
                })
            });
            self.add(OPERATOR, name, help, samples);
        }
    }

    /// Each sample has the labels that follow the job's.
    fn add(&mut self, scope: &str, name: &str, help: &str, samples: impl IntoIterator<Item = (String, impl Display)>) {
        let Self { text, job } = self;
        for (index, (labels, value)) in samples.into_iter().enumerate() {
            if index == 0 {
                _ = writeln!(text, "# HELP {scope}_{name} {help}\n# TYPE {scope}_{name} gauge");
            }
            _ = writeln!(text, "{scope}_{name}{{job_name=\"{job}\"{labels}}} {value}");
        }
    }
}

fn escaped(label: &str) -> String {
    label.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
