//! The sheets and cells that the readers of all workbook formats give.

use std::{fmt::Display, ops::ControlFlow};

use crate::read::ReadError;

/// One sheet of a workbook.
#[derive(Clone)]
pub struct Sheet {
    pub name: String,
    /// False for a hidden sheet, and for one that holds only a chart.
    pub is_shown: bool,
}

/// The place of a cell in its sheet. Both numbers count from 0.
#[derive(Clone, Copy)]
pub struct CellPosition {
    pub row: u32,
    pub column: u32,
}

impl From<(u32, u32)> for CellPosition {
    fn from((row, column): (u32, u32)) -> Self {
        Self { row, column }
    }
}

/// One cell of a sheet, with its value as text.
pub struct Cell {
    pub position: CellPosition,
    pub text: String,
    /// The last row that the cell covers. It is a later one than its own if the cell is merged with those below.
    pub last_row: u32,
}

/// A callback that is given one cell after another, and says whether to go on.
pub type CellVisitor<'a> = &'a mut dyn FnMut(Cell) -> Result<ControlFlow<()>, ReadError>;

/// The error for a workbook that cannot be parsed.
pub fn damaged(cause: impl Display) -> ReadError {
    ReadError::Unusable(format!("the workbook is damaged ({cause}). Save it again, or save the sheet as CSV"))
}
