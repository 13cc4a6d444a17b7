//! Convolutions and max pooling. The window follows from the weight or the mask, and its stride and padding from
//! the sizes before and after. Channels keep the padding of their tiles, which the kernel computes too.

use super::{Equivalent, Kernel, Operand};
use crate::model::product;

/// Batch, channels, height and width.
type Image = [u64; 4];

const LONGEST_STRIDE: u64 = 64;

impl Kernel<'_> {
    pub(super) fn convolution(&self) -> Option<Equivalent> {
        let mut inputs =
            (0..self.row.arguments.len()).filter(|input| self.row.arguments[*input].dims.len() > 2);
        let (first, second) = (inputs.next()?, inputs.next()?);
        // A grouped weight's format ends in the number of its groups.
        let is_known = |input| {
            let format = self.format(input);
            ["NCHW", "NC1HWC0", "FRACTAL_Z"].contains(&format.strip_suffix(":1").unwrap_or(format))
        };
        if !is_known(first) || !is_known(second) {
            return None;
        }
        let (first, second, result) =
            (self.dims(first)?, self.dims(second)?, self.outputs.first()?.as_slice());
        let form = self.row.op_type.strip_prefix("Conv2D")?;
        let (input, weight, output, gradients) = match form.trim_end_matches("V2").trim_end_matches('D') {
            "" => (first, second, result, None),
            "BackpropInput" => (result, first, second, Some([true, false, false])),
            "BackpropFilter" => (first, result, second, Some([false, true, false])),
            _ => return None,
        };
        let (before, after) = (image(input)?, image(output)?);
        let (channels, window) = match (input, weight) {
            (&[_, tiles, _, _, _], &[taps, ..]) if taps.is_multiple_of(tiles) => {
                (before[1], window_of(taps.checked_div(tiles)?, before)?)
            }
            (&[_, _, _, _], &[_, channels, height, width]) => (channels, [height, width]),
            _ => return None,
        };
        let groups = before[1].checked_div(channels).filter(|groups| groups * channels == before[1])?;
        let [stride, padding] = movement(window, before, after)?.map(Operand::plain);
        let (input, weight) =
            (self.tensor(&before), self.tensor(&[after[1], channels, window[0], window[1]]));
        let rest = [stride, padding, Operand::plain([1, 1]), Operand::plain(false), Operand::plain([0, 0])];
        let rest = rest.into_iter().chain([Operand::plain(groups)]);
        let Some(gradients) = gradients else {
            let bias =
                if self.size("bias") == Some(1) { self.tensor(&[after[1]]) } else { Operand::plain(()) };
            return Some(("convolution".to_owned(), [input, weight, bias].into_iter().chain(rest).collect()));
        };
        let tensors = [self.tensor(&after), input, weight, Operand::plain(())];
        let operands = tensors.into_iter().chain(rest).chain([Operand::plain(gradients)]);
        Some(("convolution_backward".to_owned(), operands.collect()))
    }

    /// Only the tiled form, whose mask has a plane for each place in the window.
    pub(super) fn max_pool(&self) -> Option<Equivalent> {
        let (output, mask) = match self.row.op_type.as_str() {
            "MaxPoolWithArgmaxV1" => (self.outputs.first()?.as_slice(), self.outputs.get(1)?.as_slice()),
            "MaxPoolGradWithArgmaxV1" => (self.dims(1)?, self.dims(2)?),
            _ => return None,
        };
        let (before, after) = (image(self.dims(0).filter(|dims| dims.len() == 5)?)?, image(output)?);
        let window = window_of(*mask.get(2)?, before)?;
        let [stride, padding] = movement(window, before, after)?.map(Operand::plain);
        let mut operands = vec![self.tensor(&before), Operand::plain(window), stride, padding];
        operands.extend([Operand::plain([1, 1]), Operand::plain(false)]);
        if !self.row.backward {
            return Some(("max_pool2d_with_indices".to_owned(), operands));
        }
        operands.insert(0, self.tensor(&after));
        operands.push(Operand::tensor(&after, &[], "int64"));
        Some(("max_pool2d_with_indices_backward".to_owned(), operands))
    }
}

fn image(dims: &[u64]) -> Option<Image> {
    match *dims {
        [batch, tiles, height, width, tile] => Some([batch, product([tiles, tile]), height, width]),
        _ => dims.try_into().ok(),
    }
}

/// A square, or a line where the image is one.
fn window_of(taps: u64, [_, _, height, _]: Image) -> Option<[u64; 2]> {
    let side = taps.isqrt();
    if height == 1 { Some([1, taps]) } else { (side * side == taps).then_some([side; 2]) }
}

/// For each axis, the least stride and then the least padding that lead from `before` to `after`.
fn movement(window: [u64; 2], before: Image, after: Image) -> Option<[[u64; 2]; 2]> {
    let along = |axis: usize| {
        let (taps, from, to) = (window[axis], before[axis + 2], after[axis + 2]);
        (1..=LONGEST_STRIDE).find_map(|stride| {
            let reach = to.checked_sub(1)?.checked_mul(stride)?.checked_add(taps)?;
            let padding = reach.saturating_sub(from).div_ceil(2);
            let spare = from.checked_add(padding.checked_mul(2)?)? - reach;
            (padding <= taps / 2 && spare < stride).then_some((stride, padding))
        })
    };
    let (down, across) = (along(0)?, along(1)?);
    Some([[down.0, across.0], [down.1, across.1]])
}
