//! Converts sqlparser's sort keys and windows to ours.

use flinkc_core::value::Direction;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::ast as sql;

use super::dialect::Flink;
use crate::ast::{Bound, Frame, SortKey, Window};

impl Flink {
    pub fn sort_keys(&self, keys: &[sql::OrderByExpr], near: Span) -> Result<Vec<SortKey>> {
        let convert = |key: &sql::OrderByExpr| {
            let expr = self.expr(&key.expr, near)?;
            let usual = match key.options.sort {
                None | Some(sql::OrderBySort::Asc) => Direction::ASCENDING,
                Some(sql::OrderBySort::Desc) => Direction::DESCENDING,
                Some(_) => return Err(Diagnostic::new(expr.span, "a sort key is either ASC or DESC")),
            };
            let nulls_first = key.options.nulls_first.unwrap_or(usual.nulls_first);
            Ok(SortKey { expr, direction: Direction { nulls_first, ..usual } })
        };
        keys.iter().map(convert).collect()
    }

    /// `span` ends where the window does.
    pub fn over(&self, over: &sql::WindowType, span: Span) -> Result<Window> {
        match over {
            sql::WindowType::WindowSpec(window) => self.window(window, span),
            sql::WindowType::NamedWindow(name) => Ok(Window::named(self.name(name))),
        }
    }

    /// `span` ends with the closing parenthesis.
    pub fn window(&self, window: &sql::WindowSpec, span: Span) -> Result<Window> {
        Ok(Window {
            base: window.window_name.as_ref().map(|name| self.name(name)),
            partition: window.partition_by.iter().map(|key| self.expr(key, span)).collect::<Result<_>>()?,
            order: self.sort_keys(&window.order_by, span)?,
            frame: window.window_frame.as_ref().map(|frame| self.frame(frame, span)).transpose()?,
        })
    }

    fn frame(&self, frame: &sql::WindowFrame, window: Span) -> Result<Frame> {
        let unit = self.tokens.keyword_before(Span { start: window.end, ..window }, &frame.units.to_string());
        let span = Span { start: unit.start, end: window.end - ")".len() };
        if frame.units == sql::WindowFrameUnits::Groups {
            return Err(Diagnostic::new(unit, "Flink SQL has no frames of GROUPS").help("use ROWS or RANGE"));
        }
        let distance = |distance: &Option<Box<sql::Expr>>| distance.as_ref().map(|it| self.expr(it, span)).transpose();
        let bound = |bound: &sql::WindowFrameBound| match bound {
            sql::WindowFrameBound::Preceding(by) => distance(by).map(Bound::Preceding),
            sql::WindowFrameBound::CurrentRow => Ok(Bound::CurrentRow),
            sql::WindowFrameBound::Following(by) => distance(by).map(Bound::Following),
        };
        Ok(Frame {
            is_range: frame.units == sql::WindowFrameUnits::Range,
            start: bound(&frame.start_bound)?,
            end: frame.end_bound.as_ref().map_or(Ok(Bound::CurrentRow), bound)?,
            span,
        })
    }
}
