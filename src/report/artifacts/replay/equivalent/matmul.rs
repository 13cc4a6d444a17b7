//! A GEMM with its bias, and with each operand laid out as the kernel read it.

use super::{Equivalent, Kernel, Operand};
use crate::model::product;

impl Kernel<'_> {
    pub(super) fn matmul(&self) -> Option<Equivalent> {
        let (batch, m, k, n) = (self.size("B")?, self.size("M")?, self.size("K")?, self.size("N")?);
        // After quantised operands come their scales.
        let is_plain = self.row.arguments.get(1)?.dtype == self.dtype && !self.dtype.contains("INT");
        let bias = self.dims(2).filter(|dims| is_plain && !dims.is_empty());
        let matrix = |input: usize, rows: u64, columns: u64, if_square: bool| {
            let (stored_rows, stored_columns) = self.sides(input)?;
            let is_transposed = match stored_rows == stored_columns {
                true => if_square,
                false => stored_rows.abs_diff(columns) < stored_columns.abs_diff(columns),
            };
            let strides =
                [product([rows, columns]), 1, rows].map(|stride| stride.try_into().unwrap_or(i64::MAX));
            let from = usize::from(batch == 1);
            let strides = if is_transposed { &strides[from..] } else { &[] };
            Some(Operand::tensor(&[batch, rows, columns][from..], strides, self.dtype))
        };
        // A square weight does not show how it lies. With a bias it is taken for a linear layer's, which is transposed.
        let mut operands = vec![matrix(0, m, k, false)?, matrix(1, k, n, bias.is_some())?];
        if let Some(dims) = bias {
            let is_row = product(dims.iter().copied()) <= n;
            operands.insert(0, self.tensor(&[m, n][usize::from(is_row)..]));
        }
        let name = match (batch, bias) {
            (1, None) if self.dtype == "INT8" => "_int_mm",
            (1, None) => "mm",
            (1, Some(_)) => "addmm",
            (_, None) => "bmm",
            (_, Some(_)) => "baddbmm",
        };
        Some((name.to_owned(), operands))
    }

    /// An input's rows and columns in memory.
    fn sides(&self, input: usize) -> Option<(u64, u64)> {
        match *self.dims(input)? {
            [.., a, b, c, d] if self.format(input).starts_with("FRACTAL_NZ") => {
                Some((product([b, c]), product([a, d])))
            }
            [.., rows, columns] => Some((rows, columns)),
            _ => None,
        }
    }
}
