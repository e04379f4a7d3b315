//! Reads one snapshot of the table through a cursor. No other could go on from its middle, so checkpoints wait for its end.

use flinkc_core::connector::{Intake, Progress, Source};
use flinkc_core::{Batch, Environment, Result};

use super::connection::Connection;
use super::selection::{Conditions, Selection};
use crate::jdbc::Settings;
use crate::{Bound, Scan, Table};

struct TableScan {
    connection: Connection,
    selection: Selection,
    bounds: Vec<Bound>,
    has_begun: bool,
}

pub fn open_source(table: &Table, settings: Settings, scan: Scan, environment: &Environment) -> Box<dyn Source> {
    let bounds =
        scan.filter.iter().filter(|_| settings.pushes_filters).flat_map(|filter| filter.bounds.clone()).collect();
    let selection = Selection::new(table, scan, &settings, environment);
    Box::new(TableScan { connection: Connection::new(settings, environment), selection, bounds, has_begun: false })
}

impl Source for TableScan {
    fn read(&mut self, output: &mut Batch) -> Result<Progress> {
        let (settings, Self { connection, selection, bounds, has_begun }) = (self.connection.settings.clone(), self);
        let answers = connection.run(0, |session| {
            if !std::mem::replace(has_begun, true) {
                let (relation, mut conditions) = (session.relation(&settings.table_name)?, Conditions::default());
                bounds.iter().try_for_each(|bound| selection.restrict(&relation, bound, &mut conditions))?;
                if let Some((column, least, most)) = settings.span {
                    let [least, most] = [least, most].map(|end| conditions.parameter(end.to_string().into(), "int8"));
                    conditions.sql.push(format!(
                        "{} BETWEEN {least} AND {most}",
                        relation.column(&selection.table.columns[column].name)?.0
                    ));
                }
                session.execute("BEGIN READ ONLY; SET LOCAL cursor_tuple_fraction = 1")?;
                let declare = format!("DECLARE scan NO SCROLL CURSOR FOR {}", selection.sql(&relation, &conditions)?);
                session.query(&declare, &conditions.parameters())?;
            }
            session.query(&format!("FETCH {} FROM scan", settings.fetch_size), &[])
        })?;
        selection.add(&answers, output)?;
        Ok(if answers.len() < settings.fetch_size as usize { Progress::End } else { Progress::More })
    }

    fn intake(&mut self) -> Intake {
        self.selection.assembler.intake()
    }

    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    fn restore(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn can_save(&self) -> bool {
        !self.has_begun
    }
}
